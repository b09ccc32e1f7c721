// Walks the calling thread's native stack. Coroutines and greenlets leave overwritten frames behind
// their own, so every read is guarded, and the walk stops where a frame makes no sense.
#pragma once

#include "shim/base/base.h"

// `visit` gets each return address, the innermost first, and returns false to stop. It runs under
// the loader's lock.
void unwind_stack(bool (*visit)(uintptr_t address, void *data), void *data);
