// Reads the grid counter through the contexts' markers. The caller holds the maintenance lock.
#pragma once

#include "shim/count/marker.h"
#include "shim/cuda/contexts.h"

struct marker *marker_of(const struct context *context);

// For the first two, the caller knows that the GPU is idle; WHILE_IDLE reads only where no kernel's
// id will cover the latest calls. The others ask whether the context's work is done, which would
// end a capture that another thread began meanwhile.
enum counter_reading { AFTER_CREATION, WHILE_IDLE, IF_FINISHED, BEFORE_TEARDOWN };

void read_grid_counter(const struct context *context, enum counter_reading reading);
void read_grid_counters(enum counter_reading reading); // once for each device

// Only as a context or the process ends: it would end a capture that another thread began
// meanwhile.
bool all_contexts_have_finished(void);

// Tells the counter of calls after the window, so that it knows what it has not covered.
void enter_all_late_work(void);
