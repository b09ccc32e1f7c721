// A hook looks at a call before it is made. entry.S then jumps to the real function with every
// argument and the caller intact, whatever the signature.
#pragma once

#include "shim/base/rules.h"

// entry.S lays this out.
struct hooked_call {
    uint64_t arguments[8];
    const void *caller;
    uint64_t slot;
};

// Jump to `pass_to` if it is set, else return `value`.
struct hook_result {
    void *value, *pass_to;
};

// Begins the hook that entry.S exports under the name `function`.
#define HOOK(function)                                                  \
    struct hook_result hook_##function(const struct hooked_call *call); \
    struct hook_result hook_##function(const struct hooked_call *call)
