#include "analysis/modules.h"

#include "binary/symbol_names.h"
#include "common/cubin.h"

static struct image *image_of_call(const struct process *process, const struct call *call)
{
    if (call->image_library)
        return image_at(&process->program, call->image_library, call->image_address);
    const char *path =
        format("%s%#lx" SAVED_IMAGE_SUFFIX, folder_of(process->trace_path), call->saved_as);
    struct image *image =
        saved_image(&process->program, call->caller, call->saved_as ? path : NULL);
    if (call->path) {
        image->made_at_run_time = false;
        image->source = call->path;
    }
    return image;
}

static int likeness(const struct process *process, const struct image *image,
                    const struct module *module)
{
    bool same_key = image->summarised && image->key == module->key;
    if (image->load->call->time > module->time || (image->summarised && !same_key))
        return 0;
    return 2 * same_key +
           (module->bytes != UNKNOWN && has_cubin(&process->program, image, module->bytes));
}

// Of those that are equally like the module, one that has loaded least often.
static struct image *likeliest_image(const struct process *process, const struct module *module,
                                     bool *size_is_ambiguous)
{
    struct image *best = NULL;
    int best_score = 0;
    each(image, process->images) {
        int score = likeness(process, image, module);
        if (!score || score < best_score)
            continue;
        *size_is_ambiguous = score == 1 && best_score == 1 &&
                             (*size_is_ambiguous || image->library != best->library);
        if (score > best_score || image->load->module_count < best->load->module_count)
            best = image;
        best_score = score;
    }
    return best;
}

// Under eager loading a context takes all modules at once, and only their content tells them apart.
// A size is enough for most, and takes no unpacking.
static struct image *image_by_content(const struct process *process, const struct module *module)
{
    bool is_ambiguous = false;
    struct image *best = likeliest_image(process, module, &is_ambiguous);
    if (!is_ambiguous)
        return best;
    each(image, process->images)
        if (likeness(process, image, module))
            summarise_image(&process->program, image);
    best = likeliest_image(process, module, &is_ambiguous);
    return is_ambiguous ? NULL : best;
}

struct module *module_from_image(struct module *module, struct image *image)
{
    module->image = image;
    module->key = image->key;
    module->bytes = image->totals.bytes;
    module->kernels = image->totals.kernels;
    module->variables = image->totals.variables;
    module->variable_bytes = image->totals.variable_bytes;
    each(variable, image->variables)
        if (takes_zero_fill_kernel(variable))
            APPEND(module->zero_fills, variable);
    return module;
}

static void read_from_library(struct process *process, struct module *module)
{
    struct coverage *coverage = &process->coverage[EVIDENCE_MODULES];
    if (module->image)
        summarise_image(&process->program, module->image);
    if (module->image && module->image->summarised)
        module_from_image(module, module->image);
    else if (!coverage->why.id)
        *coverage = (struct coverage){
            module->time, BECAUSE(LIBRARY_GONE, module->image ? library_name(module->image->library)
                                                              : "a library")};
}

struct image *image_by_handle(const struct process *process, const struct call *call)
{
    struct image *found = NULL;
    each(image, process->images) // the last, because a handle can be used again after an unload
        if (call && call->handle && image->load->call->handle == call->handle &&
            image->load->call->id <= call->id)
            found = image;
    return found;
}

static void infer_unwatched_modules(struct process *process)
{
    each(image, process->images) {
        const struct call *call = image->load->call;
        if (image->load->module_count || call->result ||
            call->time < covered_until(process, EVIDENCE_MODULES))
            continue;
        struct module *module = APPEND(process->unwatched_modules, NEW(struct module));
        *module = (struct module){.position = call->id, .time = call->time};
        module_from_image(module, image);
    }
}

void tie_modules_to_images(struct process *process)
{
    each(call, process->calls) {
        if (call->class != CLASS_LOAD || !call->returned)
            continue;
        call->image = image_of_call(process, call);
        if (call->image->load) { // loaded again, under another handle
            struct image *again = NEW(struct image);
            *again = *call->image;
            call->image = again;
        }
        call->image->load = NEW(struct image_load);
        call->image->load->call = call;
        APPEND(process->images, call->image);
    }
    each(module, process->modules) {
        module->image = image_by_handle(process, module->call);
        if (module->in_library)
            read_from_library(process, module);
        else if (!module->image)
            module->image = image_by_content(process, module);
        if (module->image) {
            module->image->load->module_count++;
            each(variable, module->zero_fills)
                find_variable(&process->program, module->image, variable);
        }
    }
    infer_unwatched_modules(process);
    // A library loads each kernel's code as it is first used, and the memory for that is its own.
    each(holder, process->holders)
        if (holder->use == USE_CODE && holder->call)
            holder->image = holder->call->image ?: image_by_handle(process, holder->call);
}

struct unloaded_code find_unloaded_code(const struct process *process)
{
    struct unloaded_code code = {0};
    // Where modules were not watched to the end, any image that the driver was given may have
    // loaded.
    bool watched = covered_until(process, EVIDENCE_MODULES) == INT64_MAX;
    each(library, process->program.libraries) {
        if (library->has_device_code && !library->inspected)
            add_once(&code.uninspected, library_name(library));
        each(image, library->images) {
            bool unloaded = !image->load || (watched && !image->load->module_count);
            if (unloaded && (image->totals.kernels > 0 || image->totals.variables > 0)) {
                APPEND(code.images, image);
                code.launches += image->unregistered ? 0 : zero_fill_count(image);
            }
        }
    }
    return code;
}

struct figure module_count(const struct process *process)
{
    return covered_figure(process, EVIDENCE(MODULES), (int64_t)process->modules.count);
}

int64_t jits_of(const struct process *process, enum jit_operation operation)
{
    int64_t count = 0;
    each(jit, process->jits)
        count += jit->operation == operation;
    return count;
}

struct figure jit_count(const struct process *process)
{
    return covered_figure(process, EVIDENCE(JIT),
                          jits_of(process, JIT_COMPILE) + jits_of(process, JIT_CACHE_LOAD));
}

int64_t module_time(const struct process *process)
{
    int64_t time = process->lazy_load_ns;
    // After the window, CUPTI no longer times a lazy load apart from its call.
    const struct call *counted = NULL;
    each(module, process->modules) {
        const struct call *call = module->call;
        if (module->late && call && call != counted && call->ns > 0 &&
            (call->class == CLASS_USE || call->is_launch))
            time += call->ns;
        counted = call;
    }
    each(image, process->images)
        time += image->load->call->ns > 0 ? image->load->call->ns : 0;
    return time;
}

int64_t jit_time(const struct process *process)
{
    int64_t time = 0;
    each(jit, process->jits)
        time += jit->ns > 0 ? jit->ns : 0;
    return time;
}
