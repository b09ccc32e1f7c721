#include "shim/intercept/slots.h"

#include <dlfcn.h>

extern char lookup_stubs[] HIDDEN_SYMBOL;

struct slot slots[LOOKUP_SLOTS + EXPORT_SLOTS];
static _Atomic unsigned slots_used;

// One name can have several targets at once, such as the driver's and another interposer's.
void *stub_for(const struct entry_point *entry, void *target)
{
    unsigned slot = 0;
    while (slot < slots_used && slot < LOOKUP_SLOTS &&
           (slots[slot].target != target || slots[slot].entry != entry))
        slot++;
    if (slot >= slots_used || slot == LOOKUP_SLOTS) {
        slot = slots_used++;
        if (slot >= LOOKUP_SLOTS)
            return NULL;
        slots[slot].entry = entry;
        slots[slot].target = target;
    }
    return lookup_stubs + (size_t)slot * STUB_SIZE;
}

void *ask_loader(const struct object *caller, const char *symbol, const char *version)
{
    void *found = version ? dlvsym(RTLD_NEXT, symbol, version) : NEXT(dlsym)(RTLD_NEXT, symbol);
    void *own_scope =
        found || !*caller->path ? NULL : NEXT(dlopen)(caller->path, RTLD_LAZY | RTLD_NOLOAD);
    if (own_scope) {
        found = version ? dlvsym(own_scope, symbol, version) : NEXT(dlsym)(own_scope, symbol);
        dlclose(own_scope);
    }
    return found;
}

struct definitions {
    const char *symbol, *version;
    bool past_shim, first_is_unversioned;
    unsigned count;
    void *first;
};

static bool collect_definition(const struct object *object, void *data)
{
    struct definitions *found = data;
    void *address = found->past_shim ? object_address(object, found->symbol, found->version) : NULL;
    found->past_shim |= object->dynamic == _DYNAMIC;
    if (address && !found->count++) {
        found->first = address;
        found->first_is_unversioned = !dynamic_entry(object, DT_VERDEF);
    }
    return false;
}

void *find_linked_target(unsigned slot, const void *caller)
{
    KEEP_ERRNO;
    const struct entry_point *entry = &entry_points[slot - LOOKUP_SLOTS];
    struct definitions found = {entry->symbol,
                                same_text(entry->version, "CTXTRACE") ? NULL : entry->version};
    slots[slot].entry = entry;
    each_object(collect_definition, &found);
    struct object from;
    // Plug-ins may each bring their own copy of a versioned library, so that is never cached.
    if (found.count > 1 && !found.first_is_unversioned && object_at(caller, &from))
        return ask_loader(&from, found.symbol, found.version) ?: found.first;
    slots[slot].target = found.first;
    return found.first;
}

ON(libraries_changed)
{
    for (unsigned slot = LOOKUP_SLOTS; slot < LOOKUP_SLOTS + entry_point_count; slot++)
        if (slots[slot].target)
            slots[slot].target = NULL;
}

void *function_behind_stub(const void *stub, const void *caller)
{
    size_t slot = ((uintptr_t)stub - (uintptr_t)lookup_stubs) / STUB_SIZE;
    if (slot < LOOKUP_SLOTS)
        return slots[slot].target;
    return slot < LOOKUP_SLOTS + entry_point_count ? find_linked_target(slot, caller) : NULL;
}
