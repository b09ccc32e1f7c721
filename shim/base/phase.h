// How far the process has come. session/ moves it on, and every layer may look.
#pragma once

#include "shim/base/rules.h"

extern _Atomic bool main_has_started;

// cuInit has succeeded, in this process or in the one that it was forked from.
extern _Atomic bool driver_has_started;

// The last count has been taken, or this is a forked child of a process that had started CUDA.
extern _Atomic bool process_is_past_cuda;

// The program has entered a sandbox. From then on every call is passed through, with no system
// call.
extern _Atomic bool shim_is_off;

// While the window is open, each launch, memset and copy is a record.
enum window_state {
    WINDOW_OPEN,
    WINDOW_DRAINING, // closed, but the source of evidence still needs an idle GPU to finish
    WINDOW_CLOSED,
};
extern _Atomic enum window_state window_state;

// The launches, memsets and copies that the window has taken.
extern _Atomic uint64_t window_operations;

static inline bool window_is_open(void)
{
    return window_state == WINDOW_OPEN;
}
