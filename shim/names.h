// CTXTRACE_NAMES: attaches the observer, which names internal launches, in place of CUPTI.
#pragma once

#include "shim/call.h"

// Before the first cuInit. If it cannot attach, it says why once and the default mode goes on.
void names_attach(bool other_tool_present);
bool names_were_attached(void);
bool names_are_attached(void);

// Records what the observer has seen. `call` has just returned on this thread, or is NULL.
void names_collect(struct call *call);

// While attached, the driver hides device faults. So by default no kernel runs until it has
// detached; with "all", a fault that is found ends the program.
void names_before_call(struct call *call);
void names_after_call(struct call *call);
void names_check_for_faults(void);

void names_detach(const char *reason);

// cuInit failed, so there is no debugging session to end.
void names_abandon(void);

void names_reset_in_child(void);
