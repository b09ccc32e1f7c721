// The start-up window: from the first CUDA call until enough launches have been recorded.
#pragma once

#include "shim/cuda/call.h"

void window_note_start(void);

// Outside the gate, after each call while the window is not yet closed.
void window_after_call(const struct call *call);

void window_read_if_idle(void);

// The caller holds the maintenance lock. Other threads may be held up for `patience`, so that the
// window closes on an idle GPU.
void window_close(struct reason why, uint64_t patience);

// The watcher calls these: twice a second, and when the process is ending.
void window_tick(void);
void window_finish(void);
