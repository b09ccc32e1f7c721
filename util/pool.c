#include "util/pool.h"

#include <obstack.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free
#define uthash_malloc(size) pool_alloc(size)
#define uthash_free(pointer, size) ((void)0)
#include <uthash.h>

// Tiny chunks put nearly every allocation at the end of one, where a sanitizer sees an overrun.
#ifdef POOL_FOR_SANITIZER
#define CHUNK_BYTES 64
#else
#define CHUNK_BYTES (64 << 10)
#endif

struct map_entry {
    void *value;
    UT_hash_handle hh;
    char key[];
};

static struct obstack *begun(struct obstack *stack)
{
    if (!stack->chunk) {
        obstack_exit_failure = EXIT_TROUBLE;
        obstack_begin(stack, CHUNK_BYTES);
    }
    return stack;
}

static struct obstack *pool(void)
{
    static struct obstack stack;
    return begun(&stack);
}

void *lasting_alloc(size_t size)
{
    static struct obstack stack;
    // NOLINTNEXTLINE(*NonNullParamChecker): obstack exits when memory runs out
    return memset(obstack_alloc(begun(&stack), size), 0, size);
}

const char *lasting_copy(const char *text)
{
    return text ? memcpy(lasting_alloc(strlen(text) + 1), text, strlen(text)) : NULL;
}

void *pool_alloc(size_t size)
{
    // NOLINTNEXTLINE(*NonNullParamChecker): obstack exits when memory runs out
    return memset(obstack_alloc(pool(), size), 0, size);
}

void *pool_mark(void)
{
    return pool_alloc(1);
}

void pool_release(void *mark)
{
    obstack_free(pool(), mark);
}

char *copy_span(const char *text, size_t length)
{
    return obstack_copy0(pool(), text, length);
}

char *copy(const char *text)
{
    return text ? copy_span(text, strlen(text)) : NULL;
}

char *format_list(const char *pattern, va_list arguments)
{
    obstack_vprintf(pool(), pattern, arguments);
    obstack_1grow(pool(), '\0');
    return obstack_finish(pool());
}

char *format(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *text = format_list(pattern, arguments);
    va_end(arguments);
    return text;
}

const char *join(const char *list, const char *separator, const char *item)
{
    return list && item ? format("%s%s%s", list, separator, item) : list ?: item;
}

// The capacity is not stored: it is the next power of two, from 4.
void *list_make_room(const void *items, size_t count)
{
    if (items && (count < 4 || count & (count - 1)))
        return (void *)items;
    void *larger = pool_alloc((count ? 2 * count : 4) * sizeof(void *));
    return items ? memcpy(larger, items, count * sizeof(void *)) : larger;
}

struct ranked {
    void *item;
    size_t position;
};

static int compare_ranked(const void *a, const void *b, void *compare)
{
    const struct ranked *first = a, *second = b;
    return ((int (*)(const void *, const void *))compare)(first->item, second->item)
               ?: COMPARE(first->position, second->position);
}

void list_sort(void *items, size_t count, int (*compare)(const void *, const void *))
{
    void **array = items;
    struct ranked *ranked = pool_alloc(count * sizeof *ranked);
    for (size_t i = 0; i < count; i++)
        ranked[i] = (struct ranked){array[i], i};
    qsort_r(ranked, count, sizeof *ranked, compare_ranked, compare);
    for (size_t i = 0; i < count; i++)
        array[i] = ranked[i].item;
}

void **map_bytes(struct map *map, const void *key, size_t length)
{
    struct map_entry *entry;
    HASH_FIND(hh, map->entries, key, length, entry);
    if (!entry) {
        entry = pool_alloc(sizeof *entry + length);
        memcpy(entry->key, key, length);
        HASH_ADD(hh, map->entries, key, length, entry);
    }
    return &entry->value;
}

void **map_text(struct map *map, const char *key)
{
    return map_bytes(map, key, strlen(key));
}

void **map_number(struct map *map, int64_t key)
{
    return map_bytes(map, &key, sizeof key);
}

void add_once(text_list *list, const char *text)
{
    each(known, *list)
        if (same_text(known, text))
            return;
    if (text)
        APPEND(*list, text);
}

void *find_bytes(const struct map *map, const void *key, size_t length)
{
    struct map_entry *entry;
    HASH_FIND(hh, map->entries, key, length, entry);
    return entry ? entry->value : NULL;
}

void *find_number(const struct map *map, int64_t key)
{
    return find_bytes(map, &key, sizeof key);
}

const char *intern(struct map *texts, const char *text)
{
    if (!text)
        return NULL;
    void **place = map_text(texts, text);
    if (!*place)
        *place = copy(text);
    return *place;
}
