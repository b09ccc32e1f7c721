#include "shim/intercept/lookup.h"

#include <dlfcn.h>

#include "shim/base/hook.h"
#include "shim/base/objects.h"
#include "shim/cuda/driver.h"
#include "shim/host/loader.h"
#include "shim/intercept/context_query.h"
#include "shim/intercept/slots.h"
#include "shim/intercept/unknown_functions.h"

static void *wrap(const struct entry_point *entry, void *target)
{
    if (is_in_shim(target))
        return target;
    if (entry->kind == CALL_GET_CONTEXT)
        return watch_context_queries(entry, target);
    return stub_for(entry, target) ?: watch_unknown_function(entry->name, target);
}

// The driver itself says which signature it returned: the row whose version gives the same address.
int get_proc_address(const struct entry_point *look_up, void *target, const uint64_t *arguments)
{
    enum { FIRST_PER_THREAD_VERSION = 7000 };
    int result = invoke(target, arguments);
    const char *name = (const char *)arguments[0];
    void **function = (void **)arguments[1];
    if (result != CUDA_SUCCESS || !name || !function || !*function)
        return result;

    KEEP_ERRNO;
    if (look_up->since < 12000 && same_text(name, "cuInit"))
        driver_found_as_by_cuda_11 = true;
    if (is_harmless(name) || is_in_shim(*function))
        return result;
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
    }
    *function = watch_unknown_function(name, *function);
    return result;
}

static bool is_in_driver(const void *address)
{
    struct object holder;
    return object_at(address, &holder) && is_driver_library(holder.path);
}

static __attribute__((noinline)) struct hook_result look_symbol_up(const struct hooked_call *call)
{
    void *handle = (void *)call->arguments[0];
    const char *name = (const char *)call->arguments[1];
    const struct hook_result pass = {.pass_to = NEXT(dlsym)};
    if (self.depth || shim_is_off)
        return pass;
    const struct entry_point *entry = entry_for_symbol(name);
    if (!entry && (!is_driver_name(name) || is_harmless(name)))
        return pass;

    KEEP_ERRNO;
    struct object from = {.path = ""};
    if (object_at(call->caller, &from) && starts_with(file_name(from.path), "libcupti"))
        return pass;
    void *target = NEXT(dlsym)(handle, name);
    if (!target && handle == RTLD_DEFAULT)
        target = ask_loader(&from, name, NULL);
    // A miss is repeated, so that dlerror describes it as the program's own.
    if (!target || (!entry && !is_in_driver(target)))
        return pass;
    return (struct hook_result){.value = entry ? wrap(entry, target)
                                               : watch_unknown_function(name, target)};
}

// A later interposer, such as Nsight Compute's, finds its own handle from the address of a function
// that it exports. That address is ours, so the handle stands for whatever follows us.
static __attribute__((noinline)) struct hook_result look_past_shim(const char *name)
{
    void *found = NEXT(dlsym)(RTLD_NEXT, name);
    const struct entry_point *entry = found && !self.depth ? entry_for_symbol(name) : NULL;
    return (struct hook_result){.value = entry ? wrap(entry, found) : found};
}

RUNS_EARLY static bool may_be_nvidias(const char *name)
{
    return (name[0] == 'c' && name[1] == 'u') || (name[0] == 'n' && name[1] == 'v');
}

struct hook_result hook_dlsym(const struct hooked_call *call);
RUNS_EARLY struct hook_result hook_dlsym(const struct hooked_call *call)
{
    if ((intptr_t)call->arguments[0] > 0 &&
        ((const struct link_map *)call->arguments[0])->l_ld == _DYNAMIC)
        return look_past_shim((const char *)call->arguments[1]);
    // RTLD_NEXT depends on the caller, which is an interposer that we are already in front of.
    const char *name = (const char *)call->arguments[1];
    if ((void *)call->arguments[0] == RTLD_NEXT || !name || !may_be_nvidias(name))
        return (struct hook_result){.pass_to = NEXT(dlsym)};
    return look_symbol_up(call);
}

void *function_behind(const void *wrapper, const void *caller)
{
    return function_behind_stub(wrapper, caller) ?: unknown_function_behind(wrapper) ?: context_query_behind(wrapper);
}
