// Takes an intercepted call to the driver, and records or counts it.
#pragma once

#include "shim/cuda/threads.h"

int dispatch_call(unsigned slot, const uint64_t *arguments, const void *caller);

// Counts a call that has returned after the window, and records it if it failed or cost something.
CUresult finish_late_call(struct thread *thread, struct call *call);
