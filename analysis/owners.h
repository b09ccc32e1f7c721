// Whose call it was: the library that made it, and the user's own line that led there.
#pragma once

#include "analysis/model.h"

struct owner {
    bool is_known, is_framework;
    const char *name; // a framework's, or else the library's; NULL for the program itself
    const struct library *library;
    const struct frame *line; // or NULL
};

// Once the stacks have been resolved.
void find_owners(struct process *process);

// `stack` may be NULL.
struct owner owner_of(const struct stack *stack);
struct owner owner_of_library(const struct process *process, const struct library *library);

// The name for what it allocates, where that is not its framework's; or NULL.
const char *allocator_in(const struct library *library);

// Equal for owners that a report would not tell apart.
const char *key_of_owner(struct owner owner);

// Native code that is neither installed, nor a framework's, nor the standard library's.
bool is_users(const struct frame *frame);
