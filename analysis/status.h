// How a process stands, and what its trace lacks.
#pragma once

#include "analysis/model.h"

// "rank 3" or "app (pid 42)"
const char *process_label(const struct process *process);

const char *state_name(const struct process *process);

// "killed by SIGKILL in cuInit", "still running", "exited with status 1"
const char *state_text(const struct process *process);

// "failed: out of memory (2)"
const char *failure_text(int64_t result);

// The same or "did not return"; NULL for a call that succeeded.
const char *call_outcome(const struct call *call);

// The calls that threads are in where the trace ends, and for how long.
struct open_call {
    const char *name;
    int64_t tid, ns;
    struct stack *stack;
};
typedef LIST(struct open_call) open_call_list;
open_call_list find_open_calls(const struct process *process);

// A sentence for each source of evidence that is missing, and each limit that was reached.
text_list find_caveats(const struct process *process);

// "580.178.04" from the driver's file name, else the CUDA version that it supports; or NULL.
const char *driver_version(const struct process *process);
const char *window_text(const struct process *process);

// Times in a forked child count from the fork.
int64_t since_start(const struct process *process, int64_t time);
