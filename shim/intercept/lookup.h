// Hands out wrappers when a program looks a function up.
#pragma once

#include "shim/cuda/call.h"

int get_proc_address(const struct entry_point *look_up, void *target, const uint64_t *arguments);

// The function that a wrapper of a CUDA call stands for, or NULL.
void *function_behind(const void *wrapper, const void *caller);
