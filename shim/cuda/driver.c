#include "shim/cuda/driver.h"

#include <dlfcn.h>

#include "shim/base/objects.h"
#include "shim/cuda/threads.h"

static CUresult not_supported(void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

struct driver driver = {
#define X(member, symbol, parameters) .member = (void *)not_supported,
    DRIVER_FUNCTIONS(X)
#undef X
};

DEFINE_LOCK(binding_lock, RANK_DRIVER_BINDING);
static struct object library;
_Atomic bool driver_found_as_by_cuda_11;

void *driver_symbol(const char *name)
{
    return object_address(&library, name, NULL);
}

const char *driver_path(void)
{
    return library.path;
}

void driver_bind(const void *function)
{
    struct object found;
    if (!object_named("libcuda.so", &found) && !object_at(function, &found))
        return;
    HOLD(&binding_lock);
    if (library.dynamic == found.dynamic) // another thread may be calling them by now
        return;
    library = found;
#define X(member, symbol, parameters) \
    driver.member = driver_symbol(#symbol) ?: (void *)not_supported;
    DRIVER_FUNCTIONS(X)
#undef X
}

void driver_pin(void)
{
    const ElfW(Dyn) *flags = dynamic_entry(&library, DT_FLAGS_1);
    if (library.path && !(flags && flags->d_un.d_val & DF_1_NODELETE))
        NEXT(dlopen)(library.path, RTLD_LAZY | RTLD_NOLOAD);
}

struct context_visit enter_context(CUcontext context)
{
    // So that a thread stuck in the shim's own call is seen, like one in the program's.
    static const struct entry_point own_call = {"a call of ctxtrace's", .traits = INERT};
    if (current_thread())
        set_calling(self.thread, &own_call);
    struct context_visit visit = {driver.push_context(context) == CUDA_SUCCESS,
                                  CU_STREAM_CAPTURE_MODE_RELAXED};
    driver.exchange_capture_mode(&visit.capture_mode);
    return visit;
}

void leave_context(struct context_visit *visit)
{
    CUcontext popped;
    driver.exchange_capture_mode(&visit->capture_mode);
    if (visit->entered)
        driver.pop_context(&popped);
    if (self.thread)
        set_calling(self.thread, NULL);
}
