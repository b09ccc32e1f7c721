#include "shim/base/phase.h"

#include "shim/base/events.h"

_Atomic bool main_has_started, driver_has_started, process_is_past_cuda, shim_is_off;
_Atomic enum window_state window_state;
_Atomic uint64_t window_operations;

// CUDA cannot be used after a fork, so there is nothing to count and CUPTI is not ours to call.
ON(forked_child)
{
    process_is_past_cuda = driver_has_started;
    if (driver_has_started)
        window_state = WINDOW_CLOSED;
    window_operations = 0;
}
