// Counts each kernel's launches in the window, by their shape.
#pragma once

#include "analysis/model.h"

void name_kernel(struct kernel *kernel, const char *symbol);

// Sets the call's kernel and, unless it came after the window, its group.
void count_launch(struct process *process, struct kernel *kernel, struct call *call);

// `ns` is UNKNOWN for a launch that had not finished.
void count_gpu_time(struct launch_group *group, int64_t ns);

// UNKNOWN if the geometry is, or is absurd.
int64_t threads_in(struct triple grid, struct triple block);
