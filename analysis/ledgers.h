// Where start-up's time and GPU memory went. Each ledger adds up to its total.
#pragma once

#include "analysis/coverage.h"
#include "analysis/ledger_items.h"

struct ledger_row {
    enum ledger_item item;
    int64_t number;        // of a request or class that has no name
    int64_t amount, count; // `count` is 0 where there is nothing to count
    bool inferred;
    bool is_remainder; // what no other row accounts for
};

// The largest first, and the remainder last. Empty if the total is unknown.
struct ledger {
    int64_t total;
    LIST(struct ledger_row) rows;
};

// cuInit or a context's creation, by what the driver asked of its kernel module.
struct ledger time_ledger(const struct call *call);

struct ledger context_memory_ledger(const struct process *process, const struct context *context);

// The most that the driver held at once for the process, apart from the program's own allocations.
struct ledger driver_memory_ledger(const struct process *process);

struct figure driver_memory(const struct process *process);

// What the program and its libraries asked for and held at ready, or UNKNOWN.
int64_t program_memory(const struct process *process);

// From the process's start to its last CUDA call in the window, by wall time.
struct ledger cold_start_ledger(const struct process *process);

// The longest time between two CUDA calls in the window, after the first context; or UNKNOWN.
int64_t longest_pause(const struct process *process);
