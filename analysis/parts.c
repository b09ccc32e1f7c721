#include "analysis/parts.h"

#include "analysis/libraries.h"
#include "binary/symbol_names.h"

#define SEPARATOR " | "

static const char *const kind_names[] = {
#define X(name) #name,
    PART_KINDS(X)
#undef X
};

const char *part_id(struct part part)
{
    const char *rest = part.place ? join(part.name ?: "", SEPARATOR, part.place) : part.name;
    return join(kind_names[part.kind], SEPARATOR, rest);
}

// NULL for an empty one.
static const char *take_field(const char **rest)
{
    const char *field = *rest, *end = strstr(field, SEPARATOR);
    *rest = end ? end + strlen(SEPARATOR) : "";
    field = end ? copy_span(field, end - field) : field;
    return *field ? field : NULL;
}

struct part part_with_id(const char *id)
{
    const char *rest = id, *kind = take_field(&rest), *name = take_field(&rest);
    for (size_t i = 0; i < COUNT_OF(kind_names); i++)
        if (same_text(kind, kind_names[i]))
            return (struct part){i, name, *rest ? rest : NULL};
    return (struct part){PART_other, id};
}

struct part image_part(const struct image *image)
{
    if (!image)
        return (struct part){PART_unknown_module};
    if (image->source)
        return (struct part){PART_file, file_name(image->source)};
    const struct device_symbol *first = FIRST(image->kernels) ?: FIRST(image->variables);
    if (first && image->inspected)
        return (struct part){PART_module_with, short_name(first->name)};
    return (struct part){image->made_at_run_time ? PART_made_at_run_time : PART_unnamed_module};
}

struct part arrival_part(const struct process *process, const struct library *library)
{
    if (library->loaded_by || library->opened)
        return (struct part){library->opened ? PART_dlopen : PART_needed, NULL,
                             library_name(library->loaded_by)};
    if (library == FIRST(process->program.libraries))
        return (struct part){PART_program};
    return (struct part){is_preloaded(process, library) ? PART_preload : PART_other};
}
