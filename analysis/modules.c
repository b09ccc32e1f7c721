#include "analysis/modules.h"

#include "analysis/libraries.h"
#include "symbols/names.h"
#include "trace/cubin.h"

int gpu_architecture(const struct process *process)
{
    return process->contexts.count && FIRST(process->contexts)->architecture < 10000
               ? (int)FIRST(process->contexts)->architecture
               : 0;
}

const char *gencode_advice(const struct process *process)
{
    return format("Build it with -gencode arch=compute_%d,code=sm_%d.", gpu_architecture(process),
                  gpu_architecture(process));
}

static void load_symbols(symbol_list *list, const json_t *answers)
{
    each_element(answer, answers)
    {
        const char *symbol = text_of(answer, "symbol") ?: "?";
        *APPEND(*list, NEW(struct device_symbol)) =
            (struct device_symbol){symbol,
                                   readable_name(symbol),
                                   text_of(answer, "file"),
                                   number_of(answer, "line"),
                                   number_of(answer, "bytes"),
                                   flag_of(answer, "zero_filled"),
                                   flag_of(answer, "empty"),
                                   text_of(answer, "unit")};
    }
}

static struct image *load_image(const struct library *library, const json_t *answer)
{
    struct image *image = NEW(struct image);
    *image = (struct image){
        .library = library,
        .address = address_of(answer, "address"),
        .fatbin = address_of(answer, "fatbin"),
        .key = address_of(answer, "key"),
        .source = text_of(answer, "source") ?: text_of(answer, "line_table_source"),
        .inspected = json_object_get(answer, "kernels"),
    };
    const json_t *targets = json_object_get(answer, "targets"),
                 *sizes = json_object_get(answer, "sizes");
    each_element(target, targets) add_once(&image->targets, copy(json_string_value(target)));
    each_element(size, sizes) * APPEND(image->sizes, NEW(int64_t)) = as_number(size);
    load_symbols(&image->kernels, json_object_get(answer, "kernels"));
    load_symbols(&image->variables, json_object_get(answer, "variables"));
    return image;
}

static void inspect_library(const struct process *process, struct library *library)
{
    const json_t *code =
        resolve_device_code(process->resolver, &library->file, gpu_architecture(process));
    const json_t *images = json_object_get(code, "images");
    library->has_device_code = json_is_object(code);
    library->has_dwarf = flag_of(code, "has_dwarf");
    library->inspected = images;
    each_element(answer, images) APPEND(library->images, load_image(library, answer));
}

static struct image *image_of_call(const struct process *process, const struct call *call)
{
    const struct library *library = call->image_library;
    if (library) {
        each(image, library->images)
            if (image->address == call->image_address || image->fatbin == call->image_address)
                return image;
        struct image *image = load_image(
            library, resolve_image(process->resolver, &library->file, call->image_address));
        image->address = call->image_address;
        return image;
    }
    const char *path =
        format("%s%#lx" SAVED_IMAGE_SUFFIX, folder_of(process->trace_path), call->saved_as);
    struct image *image =
        load_image(call->caller, call->saved_as ? resolve_saved_image(process->resolver, path,
                                                                      gpu_architecture(process))
                                                : NULL);
    image->made_at_run_time = !call->path;
    image->source = call->path ?: image->source;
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
        int score = image->load->time > module->time || (image->inspected && !same_key)
                        ? 0
                        : 2 * same_key + same_size;
        if (score && score == best_score && !same_key &&
            !image->module_count == !best->module_count)
            ambiguous |= image->library != best->library;
        if (score > best_score ||
            (score && score == best_score && image->module_count < best->module_count)) {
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
        if (call && call->handle && image->load->handle == call->handle &&
            image->load->id <= call->id)
            found = image;
    return found;
}

static void find_declarations(const struct process *process, struct module *module)
{
    const struct image *image = module->image;
    each(variable, module->zero_fills) {
        const json_t *answer = image->made_at_run_time || !image->library
                                   ? NULL
                                   : resolve_declaration(process->resolver, &image->library->file,
                                                         image->address, variable->symbol);
        variable->file = text_of(answer, "file");
        variable->line = number_of(answer, "line");
        variable->unit = text_of(answer, "unit");
    }
}

static void infer_unwatched_modules(struct process *process)
{
    each(image, process->images) {
        if (image->module_count || image->load->result || image->load->late ||
            image->load->time < modules_watched_until(process))
            continue;
        struct module *module = APPEND(process->unwatched_modules, NEW(struct module));
        *module = (struct module){.position = image->load->id, .image = image};
        each(variable, image->variables)
            if (takes_zero_fill_kernel(variable))
                APPEND(module->zero_fills, variable);
    }
}

void tie_modules_to_images(struct process *process)
{
    bool inspect = looked_for_cuda(process);
    each(library, process->libraries)
        if (!library->own && (inspect || (library->batch && library->batch->deepbind)))
            inspect_library(process, library);
    each(call, process->calls) {
        if (call->class != CLASS_LOAD || !call->returned)
            continue;
        call->image = image_of_call(process, call);
        if (call->image->load) { // loaded again, under another handle
            struct image *again = NEW(struct image);
            *again = *call->image;
            call->image = again;
        }
        call->image->load = call;
        APPEND(process->images, call->image);
    }
    each(module, process->modules) {
        module->image = image_by_handle(process, module->call) ?: image_by_content(process, module);
        if (module->image) {
            module->image->module_count++;
            find_declarations(process, module);
        }
    }
    infer_unwatched_modules(process);
}

const char *image_name(const struct image *image)
{
    const struct device_symbol *first = FIRST(image->kernels) ?: FIRST(image->variables);
    if (image->source)
        return file_name(image->source);
    if (first)
        return format("the module with %s", short_name(first->name));
    return image->made_at_run_time ? "a module made at run time" : "an unnamed module";
}

const char *module_name(const struct module *module)
{
    return module->image ? image_name(module->image) : "an unknown module";
}

bool takes_zero_fill_kernel(const struct device_symbol *variable)
{
    return variable->zero_filled && variable->bytes > ZERO_FILL_KERNEL_ABOVE;
}

int64_t zero_fill_count(const struct image *image)
{
    int64_t count = 0;
    each(variable, image->variables)
        count += takes_zero_fill_kernel(variable);
    return count;
}

struct unloaded_code find_unloaded_code(const struct process *process)
{
    struct unloaded_code code = {0};
    // Where modules were not watched to the end, any image that the driver was given may have
    // loaded.
    bool watched = modules_watched_until(process) == INT64_MAX;
    each(library, process->libraries) {
        if (library->has_device_code && !library->inspected)
            add_once(&code.uninspected, library_name(library));
        each(image, library->images) {
            if (!image->module_count && (watched || !image->load) &&
                (image->kernels.count || image->variables.count)) {
                APPEND(code.images, image);
                code.launches += zero_fill_count(image);
            }
        }
    }
    return code;
}

int64_t jit_count(const struct process *process, const char *operation)
{
    int64_t count = 0;
    each(jit, process->jits)
        count += same_text(jit->operation, operation);
    if (source_named(process, "cupti records") && !count)
        return UNKNOWN;
    return working_source(process, "cupti") || !process->init || process->init->result ? count
                                                                                       : UNKNOWN;
}

int64_t module_time(const struct process *process)
{
    int64_t time = process->lazy_load_ns;
    each(image, process->images)
        time += image->load->ns > 0 ? image->load->ns : 0;
    return time;
}

int64_t jit_time(const struct process *process)
{
    int64_t time = 0;
    each(jit, process->jits)
        time += jit->ns > 0 ? jit->ns : 0;
    return time;
}
