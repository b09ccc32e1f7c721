// What the driver asks of its kernel module inside a recorded call: time by request, and memory.
#pragma once

#include "shim/call.h"
#include "trace/encode.h"

// Around cuInit and context creation, whose requests are itemised.
void itemise_system_calls(struct call *call);
void record_system_calls(struct call *call);
void system_calls_reset_in_child(void);
