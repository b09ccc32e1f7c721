// Writes down the grid ids that the counter found between two known ones.
#pragma once

#include "shim/count/expected.h"
#include "shim/cuda/call.h"

// A call that may have caused internal launches.
struct suspect {
    uint64_t call; // its id in the trace, or 0
    const char *name, *kernel;
};

// NOLINTNEXTLINE(*Padding): the fields stand in reading order
struct gap {
    int device;
    uint64_t internal, unattributed;
    uint64_t first_id;          // of the internal launches, or 0 if other ids lie among them
    struct suspect first, last; // of the calls that may have caused them, if there are any
    unsigned calls, opaque_calls;
    const char *opaque_call;       // the reason for unattributed ids
    struct expected_list expected; // record_gap releases it
    uint64_t without_rule;         // memsets and copies after the window
    bool after_window;
};

void record_gap(const struct gap *gap);

// One launch that the observer saw. `call` may be NULL.
void record_named_launch(struct gap_record launch, struct call *call);

static inline bool gap_may_hide_launches(const struct gap *gap)
{
    return gap->unattributed && gap->opaque_call &&
           (gap->calls != 1 || gap->after_window || !gap->opaque_calls);
}
