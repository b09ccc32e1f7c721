// What a trace covers, and so how far a figure, a finding or a rule can be trusted.
#pragma once

#include "analysis/model.h"

// Why the trace may lack evidence of some of `kinds`, or REASON_NONE.
struct reason why_uncovered(const struct process *process, unsigned kinds);

// When evidence of that kind stops, or INT64_MAX.
int64_t covered_until(const struct process *process, enum evidence kind);

// The process has not ended, or was killed, so there may have been more of anything.
bool is_cut_off(struct reason why);

struct figure {
    int64_t value; // UNKNOWN, or what the trace shows
    enum { EXACT, AT_LEAST, NOT_KNOWN } certainty;
    struct reason why; // it is not exact
};

// A count that lacks something is a lower bound, and a lower bound of 0 says nothing.
struct figure figure_of(int64_t value, struct reason doubt);

// A total over the evidence of `kinds`.
struct figure covered_figure(const struct process *process, unsigned kinds, int64_t value);

// UNKNOWN unless it is exact.
int64_t exact_value(struct figure figure);
