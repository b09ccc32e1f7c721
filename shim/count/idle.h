// Finds moments when the GPU is known to be idle, and holds them. A marker, or flushing CUPTI, at
// any other time can deadlock a program whose running kernel waits for later work.
#pragma once

#include "shim/cuda/call.h"

// Every intercepted call holds the gate open while the window lasts.
void gate_enter(void);
void gate_leave(void);

// Inside the gate: before the call, and after it.
uint64_t idle_before_call(const struct call *call);
void idle_after_call(const struct call *call, uint64_t ticket);

// Succeeds if, within `patience`, other threads have left the driver and their work has finished.
// They then wait at the gate until idle_release. It only asks the GPU, and queues nothing.
bool idle_acquire(uint64_t patience);
void idle_release(void);

// Asks about all of a context's work, with no gate. A driver before CUDA 12.5 can answer only for
// the streams that the legacy stream waits for.
bool context_finishes_within(CUcontext context, uint64_t patience);

// Captures that have begun and not ended, in any thread.
extern _Atomic int active_captures;
bool stream_is_capturing(CUstream stream);
