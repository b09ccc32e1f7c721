#include "binary/duplicates.h"

struct tally {
    struct map by_key;
    duplicate_list all;
};

int64_t spare_bytes(const struct duplicate *duplicate)
{
    return (duplicate->copies - 1) * (duplicate->symbol->bytes % (INT64_C(1) << 38));
}

const void *group_of_library(const struct library *library)
{
    return library->is_object ? NULL : library;
}

static void count_copy(struct tally *tally, const char *name, struct duplicate copy)
{
    const char *key = format("%p %s %s %ld", group_of_library(copy.image->library), name,
                             copy.symbol->file ?: "", copy.symbol->bytes);
    struct duplicate **known = (struct duplicate **)map_text(&tally->by_key, key);
    if (!*known) {
        *known = APPEND(tally->all, NEW(struct duplicate));
        **known = copy;
    }
    (*known)->copies++;
}

static bool is_compilers_own(const struct device_symbol *variable)
{
    return *variable->name == '$' || starts_with(variable->name, "__unnamed");
}

static void count_image(struct tally *tally, const struct image *image, bool with_kernels)
{
    each(variable, image->variables)
        if (variable->bytes >= LARGE_VARIABLE && !is_source_files_own(variable) &&
            !is_compilers_own(variable))
            count_copy(tally, variable->name, (struct duplicate){variable, image});
    each(kernel, image->kernels)
        if (with_kernels && image->inspected && kernel->bytes > 0 && !is_source_files_own(kernel))
            count_copy(tally, kernel->symbol, (struct duplicate){kernel, image, .is_kernel = true});
}

static int most_spare_first(const void *a, const void *b)
{
    return COMPARE(spare_bytes(b), spare_bytes(a));
}

duplicate_list find_duplicates(const struct program *program, bool with_kernels)
{
    struct tally tally = {0};
    duplicate_list duplicates = {0};
    each(library, program->libraries)
        each(image, library->images)
            count_image(&tally, image, with_kernels);
    each(duplicate, tally.all)
        if (duplicate->copies > 1)
            APPEND(duplicates, duplicate);
    SORT(duplicates, most_spare_first);
    return duplicates;
}
