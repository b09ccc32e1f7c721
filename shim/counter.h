// Counts internal launches. The driver numbers a device's launches consecutively, so the ids
// between two known ones that no intercepted call accounts for were taken by the driver itself.
#pragma once

#include "shim/shim.h"

// One call's part in the count. The counter owns it from counter_enter on.
struct span {
    struct span *next;
    uint64_t enter, exit; // on the counter's logical clock; exit is 0 while the call runs
    uint64_t call;        // its id in the trace, or 0
    const char *name, *kernel;
    int device;
    uint32_t correlation;
    uint64_t ids;         // how many grid ids it took for application launches or the marker
    uint64_t grid_id;     // its own, or 0 if unknown
    unsigned foreign_ids; // known to be taken for something other than a launch
    bool may_cause;       // internal launches may have happened in it
    bool opaque;          // it may have taken any number of ids that are not launches
    bool awaits_id;       // a launch that is still running, or whose id has yet to be reported
    bool no_anchor;       // its grid id does not show how many ids came before it
};

// Returns the counter's copy, or NULL if memory ran out.
struct span *counter_enter(const struct span *span);

// Takes the outcome's fields from `outcome`. The span must not be used afterwards.
void counter_leave(struct span *span, const struct span *outcome);

void counter_note_grid_id(uint32_t correlation, uint64_t grid_id);

// An internal launch that the observer saw. False if it has been counted already, without a name.
bool counter_note_named(int device, uint64_t grid_id);

// The program can launch through a function that the shim does not see.
void counter_note_unwrapped(const char *name);
bool counter_saw_unwrapped(void);

// Launches are no longer entered one by one, so those still running prove nothing about order.
void counter_note_window_end(void);

// Whether only a marker can show what the latest calls on this device caused.
bool counter_needs_marker(int device);

enum settling {
    SO_FAR,
    NO_MORE_IDS, // CUPTI has stopped
    FINAL,       // and the process is ending
};

// Records the internal launches that are now certain.
void counter_settle(enum settling settling);

void counter_log_totals(void);
void counter_reset_in_child(void);
