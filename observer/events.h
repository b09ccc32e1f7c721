// Turns the Debugger API's events into messages for the shim.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <cudadebugger.h>

extern CUDBGAPI api;
extern bool detach_is_complete;

// Empties both queues, and lets the program go on.
void drain_events(void);

// A fault in a kernel's last instructions raises no event, so this stops the GPU to look.
void look_for_faults(void);
