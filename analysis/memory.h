// Who holds the process's memory, by the driver's allocations.
#pragma once

#include "analysis/coverage.h"
#include "analysis/owners.h"

// Holders that a reader would not tell apart.
struct memory_share {
    enum memory_use use;
    struct owner owner;          // who asked or, for code, whose it is
    const struct holder *holder; // the largest of them
    int64_t bytes;
};

typedef LIST(struct memory_share) share_list;

struct memory_account {
    int64_t total, time; // the time is UNKNOWN at ready
    share_list shares;   // the largest first
};

// Ready is the last allocation or GPU work: what a program frees as it winds down still counts.
struct memory_account memory_at_ready(const struct process *process, enum memory_place place);
struct memory_account memory_at_peak(const struct process *process, enum memory_place place);
struct memory_account memory_at(const struct process *process, enum memory_place place,
                                int64_t time);

// The most that the driver held for itself at once.
struct memory_account drivers_memory_at_peak(const struct process *process);

// The same shares, whatever their lines.
struct memory_account without_lines(struct memory_account account);

// A total of one of these accounts, with what the trace says of its certainty.
struct figure memory_figure(const struct process *process, int64_t total);

// The total on one GPU from each time on.
struct memory_step {
    int64_t time, bytes;
};
typedef LIST(struct memory_step) step_list;

// No more than `most` steps. Where changes come too fast for that, each step has their highest.
step_list memory_steps(const struct process *process, int64_t device, size_t most);

const struct stack *stack_of_holder(const struct holder *holder);
// With no bytes.
struct memory_share share_of(const struct process *process, const struct holder *holder);

// Equal for shares that `without_lines` would merge.
const char *key_of_whole_share(const struct memory_share *share);

// Who happened to cause the rest, such as the thread stacks, does not set it apart.
bool has_owner(enum memory_use use);

// Whether whoever failed to allocate got at least half as much just afterwards.
bool was_retried(const struct process *process, const struct call *failure);
