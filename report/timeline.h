// A process as spans of time, for the page and for Perfetto.
#pragma once

#include "analysis/model.h"

struct span {
    const char *lane; // spans in one lane are disjoint or properly nested
    const char *category, *name, *detail;
    int64_t start, ns; // ns is 0 for an instant
    int depth;
    const struct stack *stack;
};

typedef LIST(struct span) span_list;

// By lane, then by start, the enclosing span first.
span_list make_timeline(const struct process *process);

// For what the process has folded away. These are in no order, and may overlap.
span_list spans_of_call(const struct process *process, const struct call *call);
span_list spans_of_launch(const struct process *process, const struct internal_launch *launch);
