#include "shim/lookup.h"

#include <dlfcn.h>

#include "shim/counter.h"
#include "shim/dispatch.h"
#include "shim/objects.h"

extern char lookup_stubs[] __attribute__((visibility("hidden")));

struct slot slots[LOOKUP_SLOTS + EXPORT_SLOTS];
static _Atomic unsigned slots_used;

// One name can have several targets at once, such as the driver's and another interposer's.
static void *wrap(const struct entry_point *entry, void *target)
{
    if (is_in_shim(target))
        return target;
    if (entry->kind == CALL_GET_CONTEXT)
        return watch_context_queries(entry, target);
    unsigned slot = 0;
    while (slot < slots_used && slot < LOOKUP_SLOTS &&
           (slots[slot].target != target || slots[slot].entry != entry))
        slot++;
    if (slot >= slots_used || slot == LOOKUP_SLOTS) {
        slot = slots_used++;
        if (slot >= LOOKUP_SLOTS) {
            counter_note_unwrapped(entry->name);
            return target;
        }
        slots[slot].entry = entry;
        slots[slot].target = target;
    }
    return lookup_stubs + (size_t)slot * STUB_SIZE;
}

// The driver itself says which signature it returned: the row whose version gives the same address.
int get_proc_address(void *target, const uint64_t *arguments)
{
    enum { FIRST_PER_THREAD_VERSION = 7000 };
    int result = invoke(target, arguments);
    const char *name = (const char *)arguments[0];
    void **function = (void **)arguments[1];
    if (result != CUDA_SUCCESS || !name || !function || !*function)
        return result;

    KEEP_ERRNO;
    const struct entry_point *unmatched = NULL;
    size_t length = strlen(name);
    for (const struct entry_point *entry = entry_points; entry < entry_points + entry_point_count;
         entry++) {
        if (entry->name_length != length || memcmp(entry->name, name, length) != 0 ||
            entry->version)
            continue;
        void *candidate = NULL;
        int since = entry->per_thread && entry->since < FIRST_PER_THREAD_VERSION
                        ? FIRST_PER_THREAD_VERSION
                        : entry->since;
        int flags = entry->per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                                      : CU_GET_PROC_ADDRESS_LEGACY_STREAM;
        invoke(target,
               (uint64_t[MAX_ARGUMENTS]){arguments[0], (uintptr_t)&candidate, since, flags});
        if (candidate == *function) {
            *function = wrap(entry, candidate);
            return result;
        }
        unmatched = entry;
    }
    if (unmatched && unmatched->traits & KERNEL && !is_in_shim(*function))
        counter_note_unwrapped(unmatched->name);
    return result;
}

static const struct entry_point *entry_for_symbol(const char *symbol)
{
    if (!symbol ||
        !((symbol[0] == 'c' && symbol[1] == 'u') || (symbol[0] == 'n' && symbol[1] == 'v')))
        return NULL;
    for (unsigned i = 0; i < entry_point_count; i++)
        if (strcmp(entry_points[i].symbol, symbol) == 0)
            return &entry_points[i];
    return NULL;
}

// What the loader would bind `caller` to: the global scope first, then the caller's own.
static void *ask_loader(const struct object *caller, const char *symbol, const char *version)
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

static bool is_shims_handle(const void *handle)
{
    return handle != RTLD_DEFAULT && handle != RTLD_NEXT &&
           ((const struct link_map *)handle)->l_ld == _DYNAMIC;
}

struct hook_result shim_dlsym(void *handle, const char *name, const void *caller)
{
    const struct hook_result pass = {.pass_to = NEXT(dlsym)};
    // A later interposer, such as Nsight Compute's, finds its own handle from the address of a
    // function that it exports. That address is ours, so the handle stands for whatever follows us.
    if (is_shims_handle(handle)) {
        void *found = NEXT(dlsym)(RTLD_NEXT, name);
        const struct entry_point *wrapped = found && !self.depth ? entry_for_symbol(name) : NULL;
        return (struct hook_result){.value = wrapped ? wrap(wrapped, found) : found};
    }
    // RTLD_NEXT depends on the caller, which is an interposer that we are already in front of.
    const struct entry_point *entry = handle == RTLD_NEXT ? NULL : entry_for_symbol(name);
    if (!entry || self.depth)
        return pass;

    KEEP_ERRNO;
    struct object from = {.path = ""};
    if (object_at(caller, &from) && starts_with(file_name(from.path), "libcupti"))
        return pass;
    void *target = NEXT(dlsym)(handle, name);
    if (!target && handle == RTLD_DEFAULT)
        target = ask_loader(&from, name, NULL);
    // A miss is repeated, so that dlerror describes it as the program's own.
    return target ? (struct hook_result){.value = wrap(entry, target)} : pass;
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

void forget_linked_targets(void)
{
    for (unsigned slot = LOOKUP_SLOTS; slot < LOOKUP_SLOTS + entry_point_count; slot++)
        if (slots[slot].target)
            slots[slot].target = NULL;
}
