#include "binary/duplicates.h"

struct tally {
    struct map by_key;
    duplicate_list all;
};

int64_t spare_bytes(const struct duplicate *duplicate)
{
    return (duplicate->copies - 1) * (duplicate->symbol->bytes % (INT64_C(1) << 38));
}

static void count_copy(struct tally *tally, const char *key, const struct image *image,
                       const struct device_symbol *symbol)
{
    struct duplicate **known = (struct duplicate **)map_text(&tally->by_key, key);
    if (!*known) {
        *known = APPEND(tally->all, NEW(struct duplicate));
        **known = (struct duplicate){symbol, image};
    }
    (*known)->copies++;
}

static int most_spare_first(const void *a, const void *b)
{
    return COMPARE(spare_bytes(b), spare_bytes(a));
}

void sort_duplicates(duplicate_list *duplicates)
{
    SORT(*duplicates, most_spare_first);
}

static duplicate_list duplicates_in(const struct tally *tally)
{
    duplicate_list duplicates = {0};
    each(duplicate, tally->all)
        if (duplicate->copies > 1)
            APPEND(duplicates, duplicate);
    sort_duplicates(&duplicates);
    return duplicates;
}

duplicate_list duplicated_variables(const struct library *library)
{
    struct tally tally = {0};
    each(image, library->images)
        each(variable, image->variables)
            if (variable->bytes >= LARGE_VARIABLE && !is_source_files_own(variable) &&
                *variable->name != '$' && !starts_with(variable->name, "__unnamed"))
                count_copy(
                    &tally,
                    format("%s %s %ld", variable->name, variable->file ?: "", variable->bytes),
                    image, variable);
    return duplicates_in(&tally);
}

duplicate_list duplicated_kernels(const struct library *library)
{
    struct tally tally = {0};
    each(image, library->images)
        each(kernel, image->kernels)
            if (image->inspected && kernel->bytes > 0 && !is_source_files_own(kernel))
                count_copy(&tally, kernel->symbol, image, kernel);
    return duplicates_in(&tally);
}
