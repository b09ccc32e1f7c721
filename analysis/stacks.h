// Stacks with names, and the frame that a reader wants from each.
#pragma once

#include "analysis/model.h"

void resolve_stack(const struct program *program, struct stack *stack);

// Empty if `stack` is NULL.
const frame_list *stack_frames(const struct stack *stack);

struct trigger {
    const char *api;          // the CUDA function that the program called
    const struct frame *site; // where it called it, or NULL
    const struct frame *user; // the innermost Python frame outside installed packages, or NULL
    const char *kernel;       // for a launch with <<<>>>, or NULL
    size_t first_frame;       // the index of the API's own frame, or of the site
};

struct trigger find_trigger(const struct process *process, const struct call *call);
struct trigger find_stack_trigger(const struct stack *stack);

// From the API function outwards, without the frames of nvcc's stubs, the loader and the C library.
frame_list shown_frames(const struct stack *stack);

// The call that made the process look for CUDA, even if it never got as far as cuInit; or NULL.
const struct call *first_cuda_call(const struct process *process);

// The Python modules that are being imported, outermost first. Empty outside an import.
frame_list import_chain(const struct stack *stack);

bool is_c_library(const struct frame *frame);
bool is_installed_python(const char *file);

// A native frame of what the compiler links into a program: the CUDA runtime, or its entry point.
bool is_runtime_frame(const struct frame *frame);
