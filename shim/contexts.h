// Follows contexts from creation to teardown, and reads the grid counter through their markers.
#pragma once

#include "shim/call.h"

// Sets the call's context and device. After the window, with one GPU in use, it sets the device
// only.
void locate_call(struct call *call, bool need_context);
unsigned live_context_count(void);

// Around a call that may create or destroy a context. contexts_before says whether it will.
bool contexts_before(struct call *call);
void contexts_after(struct call *call);

enum counter_reading {
    IF_NEEDED, // only where no kernel's id will cover the latest calls
    ALWAYS,
};

// The caller holds the maintenance lock, and knows that the GPU is idle or about to be torn down.
void read_grid_counters(enum counter_reading reading);

// Tells the counter of calls after the window, so that it knows what it has not covered.
void enter_all_late_work(void);

void contexts_reset_in_child(void);
