// Holds a trace's calls in bounded memory. The first few thousand are kept, and so is any later one
// that a report may point at. The other, routine ones stay for a while, because later records refer
// to them, and are then folded into totals.
#pragma once

#include "analysis/load/loading.h"

enum { RECENT_CALLS = 32768 };

// A place for a new call, which the caller fills in.
struct call *add_call(struct loading *loading, int64_t id, bool is_notable);

// Makes a recent call one that is kept.
void keep_call(struct loading *loading, struct call *call);

// Each finds a call that is kept or recent, or gives NULL.
struct call *find_call(const struct loading *loading, int64_t id);
struct call *last_call_with(const struct loading *loading, int64_t correlation);

void note_correlation(struct loading *loading, struct call *call);

// The one before it in the same runtime call, or NULL.
struct call *earlier_in_runtime_call(const struct call *call);

enum transfer transfer_in(const struct call *call);

// What the rules expect of memsets and copies that are neither kept nor recent.
struct folded_transfers {
    struct launch_totals_by_cause expected;
    int64_t without_rule, last_call;
    enum transfer kinds_without_rule;
};

// Each is given out once, to the first gap that reaches back so far.
struct folded_transfers take_folded_transfers(const struct loading *loading, const struct gap *gap);

void fold_remaining_calls(struct loading *loading);
