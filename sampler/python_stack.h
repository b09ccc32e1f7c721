// The Python frames of a thread in another process.
#pragma once

#include "common/python.h"
#include "sampler/mappings.h"

struct interpreter {
    enum { NO_PYTHON, UNKNOWN_PYTHON, READABLE_PYTHON } state;
    struct python python;
    uintptr_t file_start; // of the binary that holds it
    struct known_place *places;
};

// Looks in the program and in any libpython.
void find_interpreter(struct interpreter *interpreter, struct mappings *mappings);
void free_interpreter(struct interpreter *interpreter);

// A thread's frames at its last sample, outermost first. Most are still there at the next.
struct python_stack {
    uintptr_t thread;
    int64_t caller;
    struct buffer frames;
};

// Returns the innermost frame's id under `caller`, which is `caller` itself if the thread has none.
// Negative if the stack kept changing as it was read.
int64_t sample_python_stack(struct interpreter *interpreter, struct python_stack *stack, pid_t tid,
                            int64_t caller);
