// Follows contexts from creation to teardown, and reads the grid counter through their markers.
#pragma once

#include "shim/call.h"

// The one device that has had contexts, or else:
enum { NO_DEVICE = -1, SEVERAL_DEVICES = -2 };
extern _Atomic int only_device;

// Sets the call's context and device.
void locate_call(struct call *call);
unsigned live_context_count(void);

// Around a call that may create or destroy a context. contexts_before says whether it will.
bool contexts_before(struct call *call);
void contexts_after(struct call *call);

// WHILE_IDLE reads only where no kernel's id will cover the latest calls, and BEFORE_TEARDOWN only
// if the context's work is done.
enum counter_reading { AFTER_CREATION, WHILE_IDLE, BEFORE_TEARDOWN };

// The caller holds the maintenance lock, and knows that the GPU is idle or about to be torn down.
void read_grid_counters(enum counter_reading reading);

// For the end of the process only: it would end a capture that another thread began meanwhile.
bool all_contexts_have_finished(void);

// Tells the counter of calls after the window, so that it knows what it has not covered.
void enter_all_late_work(void);

void contexts_reset_in_child(void);
