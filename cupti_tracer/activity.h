// CUPTI's activity records: grid ids and GPU times, JIT compilations and lazy loads.
#pragma once

#include "cupti_tracer/library.h"

CUptiResult activities_start(void);

// JIT records go on after the window.
void activities_end_window(void);
void activities_stop(void);

// Puts back the settings that were changed. Any later records are the program's.
void activities_hand_over(void);

// The shim made the call with this id, so its records are not the program's.
void activities_ignore(uint32_t correlation);
