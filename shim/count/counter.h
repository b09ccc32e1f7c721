// Counts internal launches. The driver numbers a device's launches consecutively, so the ids
// between two known ones that no intercepted call accounts for were taken by the driver itself.
//
// An example, where the marker has just read id 10:
//
//     call                      ids taken   its grid id
//     5  cuMemsetD8Async        0
//     6  cuLaunchKernel         1           not known: the driver refused it
//     7  cuLaunchKernel         1           14, by CUPTI
//     8  cuLaunchKernel         1           15, by CUPTI
//
// Call 7 is an anchor: its id is known. Ids 11 to 14 are four, and calls 6 and 7 took two. So the
// gap before the anchor holds two internal launches, whose cause lies in calls 5 to 7. Call 8 is
// the next anchor, with an empty gap.
//
// With threads, calls overlap. Had call 6 still been running when call 7 began, its id could lie on
// either side of 14. Call 7 then closes no gap, and what came before it is carried on to call 8.
#pragma once

#include "shim/count/gaps.h"

// What is known of a call as it begins, and again when it has returned.
struct counted_call {
    struct suspect suspect;
    int device;
    uint64_t ids;         // how many grid ids it took for application launches or the marker
    uint64_t grid_id;     // its own, or 0 if unknown
    unsigned foreign_ids; // known to be taken for something other than a launch
    struct expected_list expected;
    // Where to put its id, if it has none yet. Ids that follow the order of entry let a gap name
    // its calls by the first and the last.
    uint64_t *new_id;
    uint64_t without_rule; // memsets and copies, where it stands for all the calls after the window
    bool may_cause;        // internal launches may have happened in it
    bool opaque;           // it may have taken any number of ids that are not launches
    bool awaits_id;        // a launch that is still running, or whose id has yet to be reported
};

// The counter's own note of one call.
struct interval;

// NULL if memory ran out; the next two functions accept that.
struct interval *counter_enter(const struct counted_call *call);

// CUPTI will report the call's grid id under this number.
void counter_note_correlation(struct interval *interval, uint32_t correlation);

// The interval must not be used afterwards.
void counter_leave(struct interval *interval, const struct counted_call *outcome);

void counter_note_grid_id(uint32_t correlation, uint64_t grid_id);

// An internal launch that the observer saw. False if it has been counted already, without a name.
bool counter_note_named(int device, uint64_t grid_id);

// The program can launch through a function that the shim does not see.
void counter_note_unwrapped(const char *name);
bool counter_saw_unwrapped(void);

// Launches are no longer entered one by one, so those still running prove nothing about order.
void counter_note_window_end(void);

// A bit for each device where only a marker can show what the latest calls caused.
uint64_t counter_devices_needing_marker(void);

enum settling {
    SO_FAR,
    NO_MORE_IDS, // CUPTI has stopped
    FINAL,       // and the process is ending
};

// Records the internal launches that are now certain.
void counter_settle(enum settling settling);

void counter_log_totals(void);
