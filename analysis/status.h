// How a process stands where its trace ends.
#pragma once

#include "analysis/model.h"

// The calls that threads are in, and for how long.
struct open_call {
    const char *name;
    int64_t tid, ns;
    struct stack *stack;
};
typedef LIST(struct open_call) open_call_list;
open_call_list find_open_calls(const struct process *process);

// All that is said of a process in a list of many. It outlives the process.
struct standing {
    const char *program;
    int64_t pid, rank;
    enum process_state state;
    int64_t status, signal;
    const char *open_call; // or NULL
    bool damaged;
};
struct standing standing_of(const struct process *process);

// It was killed, is stuck or failed, or its trace is damaged.
bool is_in_trouble(const struct standing *standing);

// The window's limit as --window takes it.
const char *window_setting(const struct process *process);
