// Records host libraries: their order, who asked for each, and when their constructors ran.
#pragma once

#include "shim/shim.h"

// Records the objects that were loaded since the last call.
void loader_snapshot(void);

void loader_reset_in_child(void);
