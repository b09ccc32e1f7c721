// Turns `gap` records into internal launches. A gap waits until the calls in it have been read.
#pragma once

#include "analysis/load/loading.h"
#include "common/records.h"

void queue_gap(struct loading *loading, const struct gap_record *record);
void load_late_expected(struct loading *loading, const struct late_expected_record *record);

// A thread that was held up can write its call long after the gap that has its launches.
void offer_call_to_gaps(struct loading *loading, struct call *call);

// Takes those that have waited long enough, or all.
void take_gaps(struct loading *loading, bool all);
