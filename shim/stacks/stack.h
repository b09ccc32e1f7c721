// The calling thread's stack, with Python's frames in place of the interpreter's.
#pragma once

#include "common/buffer.h"
#include "common/records.h"
#include "shim/stacks/unwind.h"

struct stack {
    int64_t innermost; // a frame's id, or 0 for no stack
    enum life_stage stage;
};

// The fields of a record that has a stack.
#define WITH_STACK(captured) .stack = (captured).innermost, .phase = (captured).stage

// Records its frames. Their libraries must be in the trace already: see record_stack.
struct stack capture_stack(void);

struct capture {
    unsigned most_frames; // 0 for all
    bool without_python;

    bool found_python;
    struct buffer slots; // each frame's return_slot; the caller frees it
};

struct stack capture_stack_as(struct capture *capture);
