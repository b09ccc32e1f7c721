#include "binary/program.h"

#include "binary/symbol_names.h"
#include "common/cubin.h"

static void load_symbols(symbol_list *list, const json_t *answers)
{
    each_element(answer, answers) {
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

// Another GPU's cubin may be as long as some other file's module, so those are left out.
static void load_cubin_sizes(struct image *image, const json_t *answer, int architecture)
{
    const json_t *targets = json_object_get(answer, "targets"),
                 *sizes = json_object_get(answer, "sizes"); // one for each target that is a cubin
    size_t next = 0;
    each_element(target, targets) {
        const char *name = json_string_value(target) ?: "";
        if (!starts_with(name, "sm_"))
            continue;
        int64_t size = as_number(json_array_get(sizes, next++));
        if (!architecture || strtol(name + strlen("sm_"), NULL, 10) / 10 == architecture / 10)
            *APPEND(image->sizes, NEW(int64_t)) = size;
    }
}

static struct image *load_image(const struct program *program, const struct library *library,
                                const json_t *answer)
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
    const json_t *targets = json_object_get(answer, "targets");
    each_element(target, targets)
        add_once(&image->targets, copy(json_string_value(target)));
    load_cubin_sizes(image, answer, program->architecture);
    load_symbols(&image->kernels, json_object_get(answer, "kernels"));
    load_symbols(&image->variables, json_object_get(answer, "variables"));
    return image;
}

void inspect_library(const struct program *program, struct library *library)
{
    const json_t *code =
        resolve_device_code(program->resolver, &library->file, program->architecture);
    const json_t *images = json_object_get(code, "images");
    library->has_device_code = json_is_object(code);
    library->has_dwarf = flag_of(code, "has_dwarf");
    library->inspected = images;
    each_element(answer, images)
        APPEND(library->images, load_image(program, library, answer));
}

struct image *image_at(const struct program *program, const struct library *library,
                       uint64_t address)
{
    each(image, library->images)
        if (image->address == address || image->fatbin == address)
            return image;
    struct image *image =
        load_image(program, library, resolve_image(program->resolver, &library->file, address));
    image->address = address;
    return image;
}

struct image *saved_image(const struct program *program, const struct library *maker,
                          const char *path)
{
    struct image *image = load_image(
        program, maker,
        path ? resolve_saved_image(program->resolver, path, program->architecture) : NULL);
    image->made_at_run_time = true;
    return image;
}

void find_variable(const struct program *program, const struct image *image,
                   struct device_symbol *variable)
{
    if (image->made_at_run_time || !image->library)
        return;
    const json_t *answer = resolve_declaration(program->resolver, &image->library->file,
                                               image->address, variable->symbol);
    variable->file = text_of(answer, "file");
    variable->line = number_of(answer, "line");
    variable->unit = text_of(answer, "unit");
}

const char *library_name(const struct library *library)
{
    return library ? file_name(library->path) : NULL;
}

bool is_vendor_library(const struct library *library)
{
    static const char *const prefixes[] = {"libcublas",   "libcuda",     "libcudnn",  "libcufft",
                                           "libcufile",   "libcupti",    "libcurand", "libcusolver",
                                           "libcusparse", "libcutensor", "libnccl",   "libnpp",
                                           "libnv"};
    for (size_t i = 0; library && i < COUNT_OF(prefixes); i++)
        if (starts_with(library_name(library), prefixes[i]))
            return true;
    return false;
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
