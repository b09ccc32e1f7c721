// Hands out wrappers when a program looks a function up, and finds the function behind each.
#pragma once

#include "shim/call.h"

struct slot {
    const struct entry_point *_Atomic entry;
    void *_Atomic target;
};

extern struct slot slots[LOOKUP_SLOTS + EXPORT_SLOTS];

// For an exported symbol: the definition that `caller` would have been bound to, or NULL.
void *find_linked_target(unsigned slot, const void *caller);
void forget_linked_targets(void);

int get_proc_address(const struct entry_point *look_up, void *target, const uint64_t *arguments);

// The function that a wrapper of a CUDA call stands for, or NULL.
void *function_behind(const void *wrapper, const void *caller);
