// Takes an intercepted call to the driver, and records or counts it.
#pragma once

#include "shim/threads.h"

int dispatch_call(unsigned slot, const uint64_t *arguments, const void *caller);

// Counts a call that has returned after the window, and records it if it failed.
CUresult finish_late_call(struct thread *thread, struct call *call);

// The wrapper for cuCtxGetCurrent, which many runtime calls begin with.
void *watch_context_queries(const struct entry_point *entry, void *target);
void *context_query_behind(const void *wrapper); // NULL for any other address

void dispatch_reset_in_child(void);
