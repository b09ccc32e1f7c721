#include "shim/intercept/context_query.h"

#include "shim/cuda/call_records.h"
#include "shim/cuda/contexts.h"
#include "shim/output/trace.h"

static const struct entry_point *_Atomic context_query;
static CUresult (*_Atomic get_context)(CUcontext *);

// After the driver has shut down, or after a fork, a runtime call gets no further than this.
static CUresult get_context_watched(CUcontext *context)
{
    if (!atomic_load_explicit(&process_is_past_cuda, memory_order_relaxed) || self.depth ||
        shim_is_off)
        return get_context(context);
    struct call call = {
        .entry = context_query, .device = NO_DEVICE, .result = get_context(context)};
    KEEP_ERRNO;
    if (call.result) {
        trace_open();
        record_call(&call, false);
    }
    return call.result;
}

void *watch_context_queries(const struct entry_point *entry, void *target)
{
    CUresult (*first)(CUcontext *) = NULL;
    context_query = entry;
    return atomic_compare_exchange_strong(&get_context, &first, target) || first == target
               ? (void *)get_context_watched
               : target;
}

void *context_query_behind(const void *wrapper)
{
    return wrapper == (void *)get_context_watched ? (void *)get_context : NULL;
}
