// Turns CUPTI's API callbacks off between calls. CUPTI counts each thread into a call and out of
// it. A thread whose exit it misses stays "inside" for good, and all its later calls share one
// correlation id, which makes torch.profiler fail (measured with CUPTI 13.0).
#pragma once

#include "cupti_tracer/library.h"

// For every API callback, wanted or not.
void callback_switch_note(CUpti_ApiCallbackSite site);

// `set` turns the callbacks on or off. They go off when some thread next leaves a call alone.
void callback_switch_off_soon(void (*set)(bool on));

// The same, but it waits a little for other threads' calls to end, and then does it regardless.
void callback_switch_off_now(void (*set)(bool on));
