// Memory for the command. Everything comes from one pool, and a whole process's model is released
// at once, so that a job of thousands of ranks is read in the memory of one.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/text.h"

// The exit status for bad usage, unreadable input and missing evidence.
#define EXIT_TROUBLE 2

void *pool_alloc(size_t size); // zeroed
void *pool_mark(void);
void pool_release(void *mark);
#define NEW(type) ((type *)pool_alloc(sizeof(type)))

// For the little that outlives the process that it is about. It is never released.
void *lasting_alloc(size_t size);
const char *lasting_copy(const char *text);

char *copy(const char *text); // NULL stays NULL
char *copy_span(const char *text, size_t length);
__attribute__((format(printf, 1, 2))) char *format(const char *pattern, ...);
char *format_list(const char *pattern, va_list arguments);

// `list` and `item` with `separator` between them; `list` may be NULL.
const char *join(const char *list, const char *separator, const char *item);

// A growing array of pointers.
#define LIST(type)    \
    struct {          \
        type **items; \
        size_t count; \
    }

void *list_make_room(const void *items, size_t count);

#define APPEND(list, item)                                         \
    ({                                                             \
        __typeof__(*(list).items) appended = (item);               \
        (list).items = list_make_room((list).items, (list).count); \
        (list).items[(list).count++] = appended;                   \
    })

#define each(item, list)                                                                    \
    for (__typeof__(*(list).items) item, *item##_at = (list).items;                         \
         item##_at && item##_at < (list).items + (list).count && (item = *item##_at, true); \
         item##_at++)

#define FIRST(list) ((list).count ? (list).items[0] : NULL)
#define LAST(list) ((list).count ? (list).items[(list).count - 1] : NULL)

// A stable sort. `compare` takes two items.
void list_sort(void *items, size_t count, int (*compare)(const void *, const void *));
#define SORT(list, compare) list_sort((list).items, (list).count, compare)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

struct map {
    struct map_entry *entries;
};

// Each returns the place of the key's value, which is NULL for a new key.
void **map_text(struct map *map, const char *key);
void **map_number(struct map *map, int64_t key);

void **map_bytes(struct map *map, const void *key, size_t length);

// These add nothing to the map. NULL if it lacks the key.
void *find_bytes(const struct map *map, const void *key, size_t length);
void *find_number(const struct map *map, int64_t key);

// One copy of each text, however often it is given. NULL stays NULL.
const char *intern(struct map *texts, const char *text);

typedef LIST(const char) text_list;

// Appends `text` unless the list holds it already.
void add_once(text_list *list, const char *text);
