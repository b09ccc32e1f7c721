// Where every intercepted call arrives from entry.S.
#pragma once

#include "shim/call.h"

// Each stub sets this and jumps to shim_dispatch, which so gets the program's own arguments.
extern __thread unsigned entered_slot;
int shim_dispatch(uint64_t first, ...);

// The wrapper for cuCtxGetCurrent, which many runtime calls begin with.
void *watch_context_queries(const struct entry_point *entry, void *target);

void dispatch_reset_in_child(void);
