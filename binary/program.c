#include "binary/program.h"

#include "binary/fatbin.h"
#include "binary/symbol_names.h"
#include "common/cubin.h"
#include "common/internal_kernels.h"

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
                                   flag_of(answer, "managed"),
                                   flag_of(answer, "empty"),
                                   number_of(answer, "stack"),
                                   text_of(answer, "unit")};
    }
}

static void load_entries(struct image *image, const json_t *answer)
{
    const json_t *targets = json_object_get(answer, "targets");
    size_t cubins = 0, pieces_of_ptx = 0;
    each_element(target, targets) {
        const char *name = copy(json_string_value(target) ?: "");
        const json_t *size =
            starts_with(name, "sm_")
                ? json_array_get(json_object_get(answer, "sizes"), cubins++)
                : json_array_get(json_object_get(answer, "ptx_sizes"), pieces_of_ptx++);
        add_once(&image->targets, name);
        *APPEND(image->entries, NEW(struct code_entry)) =
            (struct code_entry){name, as_number(size)};
    }
}

static void load_content(struct image *image, const json_t *answer)
{
    image->inspected = json_object_get(answer, "kernels");
    image->summarised = image->inspected || json_object_get(answer, "large_kernels");
    image->damaged = flag_of(answer, "damaged");
    image->key = address_of(answer, "key");
    load_symbols(&image->kernels,
                 json_object_get(answer, image->inspected ? "kernels" : "large_kernels"));
    load_symbols(&image->variables,
                 json_object_get(answer, image->inspected ? "variables" : "large_variables"));
    image->totals = (struct image_totals){
        number_of(answer, "bytes"), number_of(answer, "code_bytes"),
        number_of(answer, "kernel_count"), number_of(answer, "variable_count"),
        number_of(answer, "variable_bytes")};
    if (!image->inspected || image->totals.kernels != UNKNOWN)
        return;
    // The answers that 0.2.0 kept have no totals.
    image->totals = (struct image_totals){UNKNOWN, UNKNOWN, (int64_t)image->kernels.count,
                                          (int64_t)image->variables.count};
    each(variable, image->variables)
        image->totals.variable_bytes += variable->bytes % INT32_MAX;
}

static struct image *load_image(const struct library *library, const json_t *answer)
{
    struct image *image = NEW(struct image);
    *image = (struct image){
        .library = library,
        .address = address_of(answer, "address"),
        .fatbin = address_of(answer, "fatbin"),
        .source = text_of(answer, "source") ?: text_of(answer, "line_table_source"),
        .stored_bytes = number_of(answer, "stored_bytes"),
        .unregistered = flag_of(answer, "unregistered"),
    };
    load_entries(image, answer);
    load_content(image, answer);
    image->is_link_stub =
        flag_of(answer, "linked") && !image->totals.kernels && !image->totals.variables;
    return image;
}

void inspect_library(const struct program *program, struct library *library,
                     enum large_libraries large)
{
    const json_t *code =
        resolve_device_code(program->resolver, &library->file, program->architecture,
                            large == READ_LARGE ? READ_LARGE : SKIP_LARGE);
    if (json_is_object(code) && !json_object_get(code, "images") && large == SUMMARISE_LARGE)
        code = resolve_device_code(program->resolver, &library->file, program->architecture, large)
                   ?: code;
    const json_t *images = json_object_get(code, "images");
    library->is_unread = !code;
    library->has_device_code = json_is_object(code);
    library->has_dwarf = flag_of(code, "has_dwarf");
    library->damaged = flag_of(code, "damaged");
    library->awaits_linking = flag_of(code, "awaits_linking");
    library->relocatable_bytes = number_of(code, "relocatable_bytes");
    library->inspected = images;
    each_element(answer, images)
        library->damaged |= APPEND(library->images, load_image(library, answer))->damaged;
}

void summarise_image(const struct program *program, struct image *image)
{
    if (!image->summarised && image->library && !image->made_at_run_time)
        load_content(image, resolve_image_summary(program->resolver, &image->library->file,
                                                  image->address, program->architecture));
}

struct image *image_at(const struct program *program, const struct library *library,
                       uint64_t address)
{
    each(image, library->images)
        if (image->address == address || image->fatbin == address)
            return image;
    struct image *image =
        load_image(library, resolve_image(program->resolver, &library->file, address));
    image->address = address;
    return image;
}

struct image *saved_image(const struct program *program, const struct library *maker,
                          const char *path)
{
    struct image *image = load_image(
        maker, path ? resolve_saved_image(program->resolver, path, program->architecture) : NULL);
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
    if (!library)
        return NULL;
    const char *name = file_name(library->path);
    // A wheel's member, as in "a.whl(a/libb.so)"
    return ends_with(name, ")") && !strchr(name, '(') ? copy_span(name, strlen(name) - 1) : name;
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

bool is_installed_library(const struct library *library)
{
    const char *path = library->file.path;
    return is_vendor_library(library) || starts_with(path, "/usr/lib") ||
           starts_with(path, "/lib") || strstr(path, "/lib-dynload/") ||
           strstr(path, "-packages/") || starts_with(library_name(library), "libpython") ||
           starts_with(library_name(library), "python");
}

bool is_users_library(const struct library *library)
{
    return library->is_named ? !is_vendor_library(library)
                             : !library->own && !is_installed_library(library);
}

bool is_source_files_own(const struct device_symbol *symbol)
{
    return symbol->file && same_text(symbol->file, symbol->unit);
}

bool takes_zero_fill_kernel(const struct device_symbol *variable)
{
    return variable->zero_filled &&
           zero_fill_takes_kernel(variable->bytes, variable->managed, true);
}

int64_t zero_fill_count(const struct image *image)
{
    int64_t count = 0;
    each(variable, image->variables)
        count += takes_zero_fill_kernel(variable);
    return count;
}

int architecture_of_target(const char *target)
{
    return (int)(strtol(target + strcspn(target, "0123456789"), NULL, 10) % 10000);
}

// Another GPU's cubin may be as long as some other file's module, so those are left out.
bool has_cubin(const struct program *program, const struct image *image, int64_t bytes)
{
    each(entry, image->entries)
        if (starts_with(entry->target, "sm_") && (bytes == UNKNOWN || entry->bytes == bytes) &&
            (!program->architecture ||
             architecture_of_target(entry->target) / 10 == program->architecture / 10))
            return true;
    return false;
}

enum fit fit_of_image(const struct program *program, const struct image *image)
{
    enum fit best = image->targets.count ? CANNOT_RUN : FIT_UNKNOWN;
    each(target, image->targets) {
        bool is_cubin = starts_with(target, "sm_");
        const char *suffix =
            ends_with(target, "a") || ends_with(target, "f") ? target + strlen(target) - 1 : "";
        enum fit fit = is_cubin ? RUNS_AS_IT_IS : COMPILED_FROM_PTX;
        if (fit > best &&
            code_suits_gpu(is_cubin, architecture_of_target(target), suffix, program->architecture))
            best = fit;
    }
    return best;
}
