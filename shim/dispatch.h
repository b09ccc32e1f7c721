// Where every intercepted call arrives from entry.S.
#pragma once

#include "shim/call.h"

int shim_dispatch(unsigned slot, const uint64_t *arguments, const void *caller);

// The wrapper for cuCtxGetCurrent, which most runtime calls begin with.
void *watch_context_queries(const struct entry_point *entry, void *target);

void dispatch_reset_in_child(void);
