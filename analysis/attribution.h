// Gives each internal launch its cause and name. The rules say what the calls in a gap should have
// launched, and that is believed only where it equals the count.
#pragma once

#include "analysis/load/loading.h"
#include "analysis/model.h"

// Adds the gap's launches to the process. Those that are not kept go to the visitor.
void explain_gap(struct process *process, struct gap *gap, const struct folded_visitor *visitor);

// The same for the gaps that had to wait until the modules were known.
void explain_remaining_gaps(struct process *process, const struct folded_visitor *visitor);

// Adds a launch to the one in `totals` that has its name, cause and site.
void add_to_launch_totals(struct launch_totals_by_cause *totals,
                          const struct internal_launch *launch);

// Launches with the same cause, and the same owner.
struct cause {
    const struct internal_launch *first;
    int64_t count, unnamed;
    launch_list launches; // some may stand for many
};
typedef LIST(struct cause) cause_list;

// The most frequent first.
cause_list group_causes(const struct process *process);
