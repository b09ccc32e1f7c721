// Places in a program, in words.
#pragma once

#include "analysis/stacks.h"

// "app.cu:5"
const char *place_text(const char *file, int64_t line);

// "main (app.cu:5)"
const char *frame_text(const struct frame *frame);
const char *site_text(const struct trigger *trigger);

// "cudaMalloc in main (app.cu:5)"
const char *trigger_text(const struct process *process, const struct call *call);

// "cudaMalloc in main (app.cu:5): cuMemAlloc", since the runtime call itself may have succeeded.
const char *failed_call_text(const struct process *process, const struct call *call);

// "train.py:3 > mylib/__init__.py:1", or NULL if the stack is not inside an import.
const char *import_text(const struct stack *stack);
