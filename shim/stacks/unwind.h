// Walks the calling thread's native stack. Coroutines and greenlets leave overwritten frames behind
// their own, so every read is guarded, and the walk stops where a frame makes no sense.
#pragma once

#include "shim/base/base.h"

// Where a return address was kept on the stack, or 0, and what stood there.
struct return_slot {
    uintptr_t address, content;
};

// `visit` gets each return address, the innermost first, and returns false to stop. It runs under
// the loader's lock.
typedef bool frame_visitor(uintptr_t address, struct return_slot slot, void *data);
void unwind_stack(frame_visitor *visit, void *data);
