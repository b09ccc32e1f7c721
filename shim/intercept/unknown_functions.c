#include "shim/intercept/unknown_functions.h"

#include "shim/base/hook.h"
#include "shim/base/objects.h"
#include "shim/count/counter.h"
#include "shim/count/idle.h"
#include "shim/count/maintenance.h"
#include "shim/count/marker.h"
#include "shim/host/loader.h"

extern char unknown_stubs[] HIDDEN_SYMBOL;

static struct {
    const char *name;
    void *_Atomic target;
} watched[UNKNOWN_SLOTS];
static _Atomic unsigned watched_count;
static _Atomic bool stopped;

static void give_up_the_gpu(const char *name)
{
    if (atomic_exchange(&stopped, true))
        return;
    active_captures++; // it may begin one, so each launch must now ask
    counter_note_unwrapped(name);
    markers_stop(BECAUSE(UNKNOWN_FUNCTION, name));
}

void stop_following(const char *name)
{
    static _Atomic bool marker_has_ended;
    KEEP_ERRNO;
    if (marker_has_ended || self.depth || shim_is_off)
        return;
    give_up_the_gpu(name);
    if (begin_maintenance(SECONDS(1))) // another thread may be about to launch one
        end_maintenance();
    marker_has_ended = true;
}

HOOK(unknown_function)
{
    stop_following(watched[(unsigned)call->slot].name);
    return (struct hook_result){.pass_to = watched[(unsigned)call->slot].target};
}

void *watch_unknown_function(const char *name, void *target)
{
    unsigned slot = 0;
    while (slot < UNKNOWN_SLOTS && watched[slot].target != target)
        slot++;
    if (slot == UNKNOWN_SLOTS) {
        slot = watched_count++;
        if (slot >= UNKNOWN_SLOTS) {
            stop_following(name);
            return target;
        }
        watched[slot].name = copy_text(name) ?: "a function";
        watched[slot].target = target;
    }
    return unknown_stubs + (size_t)slot * STUB_SIZE;
}

void *unknown_function_behind(const void *stub)
{
    size_t slot = ((uintptr_t)stub - (uintptr_t)unknown_stubs) / STUB_SIZE;
    return slot < UNKNOWN_SLOTS ? watched[slot].target : NULL;
}

static void check_import(const char *symbol, void *driver_object)
{
    if (is_driver_name(symbol) && !entry_for_symbol(symbol) && !is_harmless(symbol) &&
        object_symbol(driver_object, symbol, NULL))
        give_up_the_gpu(symbol);
}

static bool is_linked_with_driver(const struct object *object)
{
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && is_driver_library(dynamic_text(object, entry)))
            return true;
    return false;
}

// The loader binds what an object is linked with past the shim, so there the reference must count.
ON(library_mapped)
{
    struct object driver_object;
    if (!self.own && is_linked_with_driver(subject) && object_named("libcuda.so", &driver_object))
        each_import(subject, check_import, &driver_object);
}
