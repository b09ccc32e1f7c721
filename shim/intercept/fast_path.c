// Where every intercepted call arrives from entry.S. Nearly every call of a long run is a launch of
// a known kernel after the window, so that is counted here: on a real GPU each further stack frame
// around a launch costs some 30 ns.
#include <stdarg.h>

#include "shim/count/idle.h"
#include "shim/cuda/contexts.h"
#include "shim/cuda/kernels.h"
#include "shim/cuda/work.h"
#include "shim/intercept/dispatch.h"
#include "shim/intercept/slots.h"

// Each stub sets this and jumps to shim_arrive, which so gets the program's own arguments.
THREAD_LOCAL unsigned entered_slot;

int shim_arrive(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, ...);
int shim_arrive(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, ...)
{
    va_list rest; // words past the real arguments are only read
    va_start(rest, f);
    uint64_t g = va_arg(rest, uint64_t), h = va_arg(rest, uint64_t), i = va_arg(rest, uint64_t),
             j = va_arg(rest, uint64_t), k = va_arg(rest, uint64_t);
    va_end(rest);
// An array that outlived one use would cost every launch its stores.
#define ARGUMENTS ((const uint64_t[MAX_ARGUMENTS]){a, b, c, d, e, f, g, h, i, j, k})

    unsigned slot = entered_slot;
    void *target = atomic_load_explicit(&slots[slot].target, memory_order_acquire);
    const struct entry_point *entry = slots[slot].entry;
    struct thread *thread = self.thread;
    int device = only_device;
    struct tally *tally = NULL;
    if (LIKELY(target) &&
        LIKELY(entry->kind == CALL_LAUNCH || entry->kind == CALL_LAUNCH_CONFIGURED) &&
        LIKELY(thread) && LIKELY(!self.depth) && LIKELY(window_state == WINDOW_CLOSED) &&
        LIKELY(device >= 0) && LIKELY(!active_captures))
        tally = cached_tally(thread, (CUfunction)(entry->subject ? b : a));
    if (!LIKELY(tally))
        return dispatch_call(slot, ARGUMENTS, __builtin_return_address(0));

    set_calling(thread, entry);
    self.depth = 1;
    CUresult result = invoke(target, ARGUMENTS);
    self.depth = 0;
    if (!LIKELY(result == CUDA_SUCCESS))
        return finish_late_call(thread, &(struct call){.entry = entry,
                                                       .arguments = ARGUMENTS,
                                                       .caller = __builtin_return_address(0),
                                                       .result = result,
                                                       .device = device});
    note_gpu_work();
    add(&tally->counts[LAUNCHED], 1);
    add(&thread->late[device].calls, 1);
    add(&thread->late[device].ids, 1);
    set_calling(thread, NULL);
    return CUDA_SUCCESS;
}
