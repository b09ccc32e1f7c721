// Records host libraries: their order, who asked for each, and when their constructors ran.
#pragma once

#include "shim/stacks/stack.h"

// Records the objects that were loaded since the last call.
void loader_snapshot(void);

// The calling thread's stack, after the libraries that its frames lie in.
struct stack record_stack(void);

// Brings the trace up to date before the process ends or is replaced, if that is safe here.
bool record_totals(void);

bool is_driver_library(const char *path);
