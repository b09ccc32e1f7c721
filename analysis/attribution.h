// Infers what caused each internal launch, from what happened in the calls around it.
#pragma once

#include "analysis/model.h"

void attribute_internal_launches(struct process *process);

// Launches with the same cause.
struct cause {
    const struct internal_launch *first;
    int64_t count, unnamed;
    text_list sources, names; // the source files, and the kernels' names where they are known
    const char *key;          // the same from one build to the next
};
typedef LIST(struct cause) cause_list;

// The most frequent first.
cause_list group_causes(const struct process *process);

// "memset32<<<(1,1,1),(512,1,1)>>>" or "unnamed"; NULL if the run did not use --names.
const char *internal_name(const struct process *process, const struct internal_launch *launch);

// "zero-fill of `scratch` (12 KiB), declared at scratch.hpp:3"
const char *cause_text(const struct internal_launch *launch);
const char *zero_fill_text(const struct device_symbol *variable);
const char *zero_fill_key(const struct device_symbol *variable);

// The observed call, or "first … last" for a span of calls.
const char *during_text(struct process *process, const struct gap *gap);
bool is_in_context_creation(struct process *process, const struct gap *gap);
