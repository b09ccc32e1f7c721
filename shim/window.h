// The start-up window: from the first CUDA call until enough launches have been recorded.
#pragma once

#include "shim/call.h"

enum window_state {
    WINDOW_OPEN,
    WINDOW_DRAINING, // closed, but CUPTI's last records or the observer need an idle GPU
    WINDOW_CLOSED,
};

extern _Atomic enum window_state window_state;

static inline bool window_is_open(void)
{
    return window_state == WINDOW_OPEN;
}

// Around the first cuInit.
void window_before_init(const struct call *call);
void window_after_init(const struct call *call);

// Outside the gate, after each call while the window is not yet closed.
void window_after_call(const struct call *call);

// For a launch that never reaches the driver. False if the window has no room for it.
bool window_take_operation(void);

void window_read_if_idle(void);

// The program is about to use CUPTI itself.
void window_yield_cupti(const char *name, const void *function);

void window_close(const char *reason);

// The watcher calls these: twice a second, and when the process is ending.
void window_tick(void);
void window_finish(void);

// The last count has been taken, or this is a forked child of a process that had started CUDA.
extern _Atomic bool process_is_past_cuda;

// Serialises the shim's use of markers and CUPTI. Fails once the process has begun to exit.
bool begin_maintenance(uint64_t patience);
void end_maintenance(void);

void window_reset_in_child(void);
