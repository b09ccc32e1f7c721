// CUPTI's module callback, which is dear for a large module even when it does nothing. Where such a
// module is certain to load in a call, the callback is off for that call, and the report reads the
// module from its library.
#pragma once

#include <cupti.h>

#include "shim/cuda/call.h"

CUptiResult module_callback_start(CUpti_SubscriberHandle subscriber);
void module_callback_stop(void);
void on_module_loaded(const CUpti_ResourceData *data);

// Around each call that may load a module.
void module_callback_before(struct call *call);
void module_callback_after(struct call *call);

// A module that has loaded may use printf, assert or malloc.
extern _Atomic bool kernels_may_print;
