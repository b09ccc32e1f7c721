// The calling thread's stack, with Python's frames in place of the interpreter's.
#pragma once

#include "common/records.h"

struct stack {
    int64_t innermost; // a frame's id, or 0 for no stack
    enum life_stage stage;
};

// The fields of a record that has a stack.
#define WITH_STACK(captured) .stack = (captured).innermost, .phase = (captured).stage

// Records its frames. Their libraries must be in the trace already: see record_stack.
struct stack capture_stack(void);
