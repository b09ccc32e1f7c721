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

static bool has_cubin_of_size(const struct image *image, int64_t bytes)
{
    each(size, image->sizes)
        if (*size == bytes)
            return true;
    return false;
}

// Under eager loading a context takes all modules at once, and only their content tells them apart.
static struct image *image_by_content(const struct process *process, const struct module *module)
{
    struct image *best = NULL;
    int best_score = 0;
    bool ambiguous = false;
    each(image, process->images) {
        bool same_key = image->inspected && image->key == module->key,
             same_size = has_cubin_of_size(image, module->bytes);
        int score = image->load->call->time > module->time || (image->inspected && !same_key)
                        ? 0
                        : 2 * same_key + same_size;
        if (score && score == best_score && !same_key &&
            !image->load->module_count == !best->load->module_count)
            ambiguous |= image->library != best->library;
        if (score > best_score || (score && score == best_score &&
                                   image->load->module_count < best->load->module_count)) {
            ambiguous = false;
            best = image;
            best_score = score;
        }
    }
    return ambiguous ? NULL : best;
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
        if (image->load->module_count || image->load->call->result || image->load->call->late ||
            image->load->call->time < covered_until(process, EVIDENCE_MODULES))
            continue;
        struct module *module = APPEND(process->unwatched_modules, NEW(struct module));
        *module = (struct module){.position = image->load->call->id, .image = image};
        each(variable, image->variables)
            if (takes_zero_fill_kernel(variable))
                APPEND(module->zero_fills, variable);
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
        module->image = image_by_handle(process, module->call) ?: image_by_content(process, module);
        if (module->image) {
            module->image->load->module_count++;
            each(variable, module->zero_fills)
                find_variable(&process->program, module->image, variable);
        }
    }
    infer_unwatched_modules(process);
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
            if (unloaded && (image->kernels.count || image->variables.count)) {
                APPEND(code.images, image);
                code.launches += zero_fill_count(image);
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
