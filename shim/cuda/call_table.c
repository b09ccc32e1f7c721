#include "shim/cuda/call_table.h"

#include <pthread.h>

#include "common/text.h"

enum {
#define X(kind, class, traits) TRAITS_OF_##kind = (traits),
    CALL_KINDS(X)
#undef X
};

const enum call_class call_classes[] = {
#define X(kind, class, traits) CLASS_##class,
    CALL_KINDS(X)
#undef X
};

const struct entry_point entry_points[] = {
#define CALL(name, symbol, since, kind, stream, subject, per_thread) \
    {#name,           #symbol,     NULL,                             \
     since,           CALL_##kind, stream,                           \
     subject,         per_thread,  sizeof #name - 1,                 \
     TRAITS_OF_##kind},
#define LIBRARY_CALL(symbol, label, version, kind)      \
    {#symbol,     #symbol,     version, 0, CALL_##kind, \
     NO_ARGUMENT, NO_ARGUMENT, false,   0, TRAITS_OF_##kind},
#include "shim/cuda/call_table.def"
};

const unsigned entry_point_count = COUNT_OF(entry_points);

bool is_driver_name(const char *name)
{
    return name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z';
}

const struct entry_point *entry_for_symbol(const char *symbol)
{
    for (unsigned i = 0; i < entry_point_count; i++)
        if (strcmp(entry_points[i].symbol, symbol) == 0)
            return &entry_points[i];
    return NULL;
}

// A hash set of the names. A runtime asks about each of them as it starts.
static uint64_t harmless[1024];

static uint64_t *place_of(uint64_t hash)
{
    size_t place = hash % COUNT_OF(harmless);
    while (harmless[place] && harmless[place] != hash)
        place = (place + 1) % COUNT_OF(harmless);
    return &harmless[place];
}

static void list_harmless(void)
{
    const char *names =
#define HARMLESS(reason, functions) functions " "
#include "shim/cuda/harmless.def"
        ;
    for (size_t length; *names; names += length + strspn(names + length, " ")) {
        length = strcspn(names, " ");
        *place_of(hash_bytes(names, length)) = hash_bytes(names, length);
    }
}

bool is_harmless(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_harmless);
    return *place_of(hash_bytes(name, strcspn(name, "_")));
}
