#include "shim/unfollowed.h"

#include <ctype.h>
#include <stdio.h>

#include "shim/calls.h"
#include "shim/counter.h"
#include "shim/hook.h"
#include "shim/idle.h"
#include "shim/marker.h"
#include "shim/record.h"
#include "shim/slots.h"
#include "shim/window.h"

extern char unknown_stubs[] __attribute__((visibility("hidden")));

static struct {
    const char *name;
    void *_Atomic target;
} watched[UNKNOWN_SLOTS];
static _Atomic unsigned watched_count;
static _Atomic bool stopped;

static void give_up_the_gpu(const char *name)
{
    char reason[128];
    if (atomic_exchange(&stopped, true))
        return;
    active_captures++; // it may begin one, so each launch must now ask
    counter_note_unwrapped(name);
    snprintf(reason, sizeof reason, "ctxtrace does not know what %s does", name);
    markers_stop(reason);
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

void check_driver_imports(const struct object *object)
{
    struct object driver_object;
    if (object_named("libcuda.so", &driver_object))
        each_import(object, check_import, &driver_object);
}
