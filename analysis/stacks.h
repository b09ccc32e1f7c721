// Stacks with names, and the frame that a reader wants from each.
#pragma once

#include "analysis/model.h"

// Resolved on first use. Frames that only start a thread or a program are left out. `stack` may be
// NULL.
const frame_list *stack_frames(const struct process *process, struct stack *stack);

struct trigger {
    const char *api;          // the CUDA function that the program called
    const struct frame *site; // where it called it, or NULL
    const struct frame *user; // the innermost Python frame outside installed packages, or NULL
    const char *kernel;       // for a launch with <<<>>>, or NULL
    size_t first_frame;       // the index of the API's own frame, or of the site
};

struct trigger find_trigger(const struct process *process, const struct call *call);
struct trigger find_stack_trigger(const struct process *process, struct stack *stack);

// From the API function outwards, without the frames of nvcc's stubs, the loader and the C library.
frame_list shown_frames(const struct process *process, struct stack *stack);

// The call that made the process look for CUDA, even if it never got as far as cuInit; or NULL.
const struct call *first_cuda_call(const struct process *process);

// "main (app.cu:5)"
const char *frame_text(const struct frame *frame);

// "cudaMalloc in main (app.cu:5)"
const char *trigger_text(const struct process *process, const struct call *call);
const char *site_text(const struct trigger *trigger);

// "cudaMalloc in main (app.cu:5): cuMemAlloc", since the runtime call itself may have succeeded.
const char *failed_call_text(const struct process *process, const struct call *call);

// "train.py:3 > mylib/__init__.py:1", or NULL if the stack is not inside an import.
const char *import_chain(const struct process *process, struct stack *stack);

// "app.cu:5"
const char *place_text(const char *file, int64_t line);
