#include "binary/headers.h"

#include "binary/symbol_names.h"

struct origin {
    const char *name, *through;
    enum header_evidence evidence;
};

static struct origin origin_of_file(const struct program *program, const struct library *library,
                                    const char *unit, const char *file)
{
    if (!file || !unit || same_text(file, unit))
        return (struct origin){0};
    const json_t *answer = resolve_umbrella(program->resolver, &library->file, unit, file);
    const char *umbrella = text_of(answer, "header");
    if (!umbrella || same_text(header_name(umbrella), header_name(file)))
        return (struct origin){header_name(file), NULL, DECLARED_THERE};
    return (struct origin){header_name(umbrella), header_name(file),
                           flag_of(answer, "from_depfile") ? BY_DEPFILE : BY_INCLUDE_LINES};
}

static struct origin origin_of_symbol(const struct program *program, const struct image *image,
                                      const struct device_symbol *symbol)
{
    if (!image || !image->library || image->made_at_run_time || is_vendor_library(image->library))
        return (struct origin){0};
    if (symbol->file)
        return origin_of_file(program, image->library, symbol->unit, symbol->file);
    const char *name = short_name(symbol->name), *end = strstr(name, "::");
    if (!end || *name == '(' || image->library->has_dwarf)
        return (struct origin){0};
    return (struct origin){format("namespace %.*s", (int)(end - name), name), NULL, BY_NAMESPACE};
}

const char *header_of_symbol(const struct program *program, const struct image *image,
                             const struct device_symbol *symbol)
{
    return origin_of_symbol(program, image, symbol).name;
}

// What comes from no header is added to an entry that is thrown away.
static struct header_cost *cost_of(struct header_costs *costs, struct origin origin)
{
    if (!origin.name)
        return NEW(struct header_cost);
    struct header_cost **cost = (struct header_cost **)map_text(&costs->by_name, origin.name);
    if (!*cost)
        (*cost = APPEND(costs->list, NEW(struct header_cost)))->name = origin.name;
    (*cost)->evidence = origin.evidence > (*cost)->evidence ? origin.evidence : (*cost)->evidence;
    add_once(&(*cost)->through, origin.through);
    return *cost;
}

static void add_device_code(const struct program *program, struct header_costs *costs,
                            const struct image *image)
{
    each(kernel, image->kernels)
        cost_of(costs, origin_of_symbol(program, image, kernel))->kernels++;
    each(variable, image->variables) {
        struct header_cost *cost = cost_of(costs, origin_of_symbol(program, image, variable));
        cost->variables++;
        cost->variable_bytes += variable->bytes;
    }
}

static struct origin origin_of_place(const struct program *program, const struct library *library,
                                     const json_t *place)
{
    return origin_of_file(program, library, text_of(place, "unit"), text_of(place, "file"));
}

static void add_constructors(const struct program *program, struct header_costs *costs,
                             const struct library *library, const json_t *constructors)
{
    each_element(constructor, constructors) {
        const json_t *places = json_object_get(constructor, "headers");
        text_list counted = {0};
        each_element(place, places) {
            size_t before = counted.count;
            struct header_cost *cost = cost_of(costs, origin_of_place(program, library, place));
            add_once(&counted, cost->name);
            cost->constructors += counted.count > before;
        }
        if (!counted.count)
            APPEND(costs->own_constructors, file_name(text_of(constructor, "unit") ?: "?"));
    }
}

static bool descends_from(const struct library *library, const struct library *ancestor)
{
    while (library && library != ancestor && !library->opened)
        library = library->loaded_by;
    return library == ancestor;
}

static void add_library(const struct program *program, struct header_costs *costs,
                        const struct library *needed, const json_t *users)
{
    const json_t *places = json_object_get(users, "headers");
    text_list *names = *map_number(&costs->by_library, (intptr_t)needed) = NEW(text_list);
    each_element(place, places) {
        size_t before = names->count;
        struct origin origin = origin_of_place(program, needed->loaded_by, place);
        add_once(names, origin.name);
        if (names->count == before || flag_of(users, "called_elsewhere"))
            continue;
        struct header_cost *cost =
            cost_of(costs, (struct origin){origin.name, NULL, origin.evidence});
        each(library, program->libraries)
            if (descends_from(library, needed))
                APPEND(cost->libraries, library);
    }
}

static bool is_optional(const struct library *library, const struct library *loader)
{
    return library->loaded_by == loader && !library->opened && !library->own &&
           !starts_with(library_name(library), "libc.so") &&
           !starts_with(library_name(library), "ld-");
}

static void add_host_code(const struct program *program, struct header_costs *costs,
                          const struct library *library)
{
    binary_list needed = {0};
    each(other, program->libraries)
        if (is_optional(other, library))
            *APPEND(needed, NEW(struct needed_library)) =
                (struct needed_library){library_name(other), &other->file};
    const json_t *code = resolve_host_code(program->resolver, &library->file, &needed);
    add_constructors(program, costs, library, json_object_get(code, "constructors"));
    each(other, program->libraries)
        if (is_optional(other, library))
            add_library(program, costs, other,
                        json_object_get(json_object_get(code, "libraries"), library_name(other)));
}

// Someone else's library may come with debug information, but its headers are not the user's to
// change.
static bool may_be_users(const struct library *library)
{
    return !library->own && (*library->file.path == '/' || library->is_named) &&
           !is_vendor_library(library) &&
           (library->has_device_code || !is_installed_library(library));
}

struct header_costs find_header_costs(const struct program *program)
{
    struct header_costs costs = {0};
    each(library, program->libraries) {
        if (!may_be_users(library))
            continue;
        costs.lacks_debug_information |= library->images.count && !library->has_dwarf;
        each(image, library->images)
            add_device_code(program, &costs, image);
        add_host_code(program, &costs, library);
    }
    return costs;
}

struct header_cost *cost_of_symbol(const struct program *program, struct header_costs *costs,
                                   const struct image *image, const struct device_symbol *symbol)
{
    return cost_of(costs, origin_of_symbol(program, image, symbol));
}

const text_list *headers_behind_library(const struct header_costs *costs,
                                        const struct library *library)
{
    for (; library && !library->opened; library = library->loaded_by) {
        const text_list *names = find_number(&costs->by_library, (intptr_t)library);
        if (names)
            return names;
    }
    return NULL;
}
