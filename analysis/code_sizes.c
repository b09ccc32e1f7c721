#include "analysis/code_sizes.h"

#include "binary/headers.h"

// A file can claim any size, and sums must not overflow.
static void add(int64_t *sum, int64_t amount)
{
    if (amount > 0 && *sum < LARGEST_NUMBER)
        *sum += amount;
}

static void add_image(struct code_size *size, const struct image *image)
{
    size->modules += !image->is_link_stub;
    add(&size->kernels, image->totals.kernels);
    add(&size->code_bytes, image->totals.code_bytes);
    add(&size->data_bytes, image->totals.variable_bytes);
    add(&size->stored_bytes, image->stored_bytes);
    size->has_unknown_code |= image->totals.code_bytes == UNKNOWN && image->totals.kernels;
}

struct table {
    code_size_list *list;
    struct map by_name;
};

static struct code_size *row_named(struct table *table, const char *name,
                                   const struct library *library)
{
    struct code_size **row = (struct code_size **)map_text(
        &table->by_name, format("%p %s", (const void *)library, name ?: ""));
    if (!*row) {
        *row = APPEND(*table->list, NEW(struct code_size));
        **row = (struct code_size){name, library};
    }
    return *row;
}

static void add_to_headers(const struct program *program, struct table *headers,
                           const struct image *image, const symbol_list *symbols)
{
    each(symbol, *symbols) {
        const char *header = symbol->file ? header_of_symbol(program, image, symbol) : NULL;
        if (!header)
            continue;
        struct code_size *row = row_named(headers, header, NULL);
        bool is_kernel = symbols == &image->kernels;
        row->kernels += is_kernel;
        row->has_unknown_code |= is_kernel && symbol->bytes == UNKNOWN;
        add(is_kernel ? &row->code_bytes : &row->data_bytes, symbol->bytes);
    }
}

static void add_targets(struct code_sizes *sizes, struct map *by_name, const struct image *image)
{
    each(entry, image->entries) {
        struct target_size **size = (struct target_size **)map_text(by_name, entry->target);
        if (!*size) {
            *size = APPEND(sizes->targets, NEW(struct target_size));
            (*size)->target = entry->target;
        }
        (*size)->count++;
        add(&(*size)->bytes, entry->bytes);
    }
}

static int largest_first(const void *a, const void *b)
{
    const struct code_size *first = a, *second = b;
    return COMPARE(second->code_bytes + second->data_bytes, first->code_bytes + first->data_bytes);
}

static int in_order_of_targets(const void *a, const void *b)
{
    return strverscmp(((const struct target_size *)a)->target,
                      ((const struct target_size *)b)->target);
}

struct code_sizes measure_code(const struct program *program)
{
    struct code_sizes sizes = {0};
    struct table libraries = {&sizes.libraries}, sources = {&sizes.sources},
                 headers = {&sizes.headers};
    struct map targets = {0};
    each(library, program->libraries) {
        add(&sizes.relocatable_bytes, library->awaits_linking ? 0 : library->relocatable_bytes);
        each(image, library->images) {
            add_image(&sizes.total, image);
            add_image(row_named(&libraries, library_name(library), library), image);
            if (!image->is_link_stub)
                add_image(row_named(&sources, image->source, library), image);
            add_to_headers(program, &headers, image, &image->kernels);
            add_to_headers(program, &headers, image, &image->variables);
            add_targets(&sizes, &targets, image);
        }
    }
    SORT(sizes.libraries, largest_first);
    SORT(sizes.sources, largest_first);
    SORT(sizes.headers, largest_first);
    SORT(sizes.targets, in_order_of_targets);
    return sizes;
}
