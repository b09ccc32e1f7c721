// Reads loaded ELF objects directly. dlsym and dladdr would take the loader's main lock, which
// deadlocks in a thread that a constructor is joining, and would clear the program's dlerror.
#pragma once

#include <link.h>

#include "shim/base/rules.h"

struct object {
    const char *path; // empty for the executable
    uintptr_t base, start, end;
    const ElfW(Dyn) * dynamic;
    const ElfW(Phdr) * segments;
    unsigned segment_count;
    uint64_t loads, unloads; // the loader's totals so far
};

// Visits objects in load order until `visit` returns true, and says whether it did.
bool each_object(bool (*visit)(const struct object *object, void *data), void *data);
bool object_at(const void *address, struct object *found);
bool object_named(const char *prefix, struct object *found);
const ElfW(Phdr) * segment_at(const struct object *object, uintptr_t address); // a loaded one
bool is_in_shim(const void *address);

const char *dynamic_text(const struct object *object, const ElfW(Dyn) * entry);
const ElfW(Dyn) * dynamic_entry(const struct object *object, int64_t tag);

// A NULL `version` asks for the default one. An unversioned definition matches any.
const ElfW(Sym) * object_symbol(const struct object *object, const char *name, const char *version);
void *object_address(const struct object *object, const char *name, const char *version);

void each_import(const struct object *object, void (*visit)(const char *symbol, void *data),
                 void *data);

// Like dlsym(RTLD_NEXT), for the objects loaded at start-up. Safe before libc is initialised.
void *next_definition(const char *name, size_t *size);

void *remembered_next(void **place, const char *name);
#define NEXT(function)                                            \
    ({                                                            \
        static void *next;                                        \
        (__typeof__(&function))remembered_next(&next, #function); \
    })
