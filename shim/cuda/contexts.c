#include "shim/cuda/contexts.h"

#include "shim/cuda/driver.h"

struct context contexts[MAX_CONTEXTS];
_Atomic unsigned contexts_used, live_contexts;
_Atomic int only_device = NO_DEVICE;

void note_context_on(int device)
{
    int first = NO_DEVICE;
    if (!atomic_compare_exchange_strong(&only_device, &first, device) && first != device)
        only_device = SEVERAL_DEVICES;
    live_contexts++;
}

struct context *find_context(CUcontext handle)
{
    each_context(context)
        if (context->handle == handle)
            return context;
    return NULL;
}

struct context *find_primary(int device)
{
    each_context(context)
        if (context->handle && context->primary && context->device == device)
            return context;
    return NULL;
}

struct context *free_context_entry(void)
{
    struct context *context = find_context(NULL);
    if (!context && contexts_used < MAX_CONTEXTS)
        context = &contexts[contexts_used++];
    return context;
}

void locate_call(struct call *call)
{
    call->device = atomic_load_explicit(&only_device, memory_order_relaxed);
    self.depth++;
    call->context = NULL;
    if (call->entry->traits & QUEUES && (uintptr_t)call->stream > (uintptr_t)CU_STREAM_PER_THREAD)
        driver.stream_context(call->stream, &call->context);
    else
        driver.current_context(&call->context);
    if (call->device == SEVERAL_DEVICES) {
        const struct context *context = call->context ? find_context(call->context) : NULL;
        if (context)
            call->device = context->device;
        else if (driver.current_device(&call->device) !=
                 CUDA_SUCCESS) // a green context has no entry
            call->device = NO_DEVICE;
    }
    self.depth--;
    call->device = call->device < MAX_DEVICES ? call->device : NO_DEVICE;
}

ON(forked_child)
{
    contexts_used = 0;
    live_contexts = 0;
    only_device = NO_DEVICE;
}
