// Infers what caused each internal launch, from what happened in the calls around it.
#pragma once

#include "analysis/model.h"

// An unaligned memset or copy is split into a head, a body and a tail.
enum { MOST_LAUNCHES_PER_TRANSFER = 3 };

void attribute_internal_launches(struct process *process);

// Sets the launch's `transfer`, if its gap has one to spare after explaining `earlier` launches.
void explain_as_transfer(struct internal_launch *launch, int64_t earlier);

// Launches with the same cause.
struct cause {
    const struct internal_launch *first;
    int64_t count, unnamed;
    LIST(const struct internal_launch) launches; // those that are kept
};
typedef LIST(struct cause) cause_list;

// The most frequent first.
cause_list group_causes(const struct process *process);
