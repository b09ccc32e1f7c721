// Hands out wrappers when a program looks a function up, and finds the function behind each.
#pragma once

#include "shim/call.h"

struct slot {
    const struct entry_point *entry;
    void *_Atomic target;
};

extern struct slot slots[LOOKUP_SLOTS + EXPORT_SLOTS];

// For an exported symbol: the definition that `caller` would have been bound to, or NULL.
void *find_linked_target(unsigned slot, const void *caller);
void forget_linked_targets(void);

int get_proc_address(void *target, const uint64_t *arguments);
struct hook_result shim_dlsym(void *handle, const char *name, const void *caller);
