#include "shim/count/readings.h"

#include "shim/count/counter.h"
#include "shim/count/idle.h"
#include "shim/cuda/source.h"
#include "shim/cuda/threads.h"

// Long enough for a time slice on a GPU that other processes share.
#define MARKER_PATIENCE MILLISECONDS(100)

// For the short kernels that programs leave behind them as they end.
#define LAST_WORK_PATIENCE MILLISECONDS(2)

// For an idle GPU to say so.
#define ANSWER_PATIENCE (MILLISECONDS(1) / 10)

static struct marker markers[MAX_CONTEXTS];

// How much of each device's work after the window the counter has been given.
static struct late_totals entered_totals[MAX_DEVICES];

struct marker *marker_of(const struct context *context)
{
    return &markers[context - contexts];
}

// Gives the counter all that was only counted since the last time, as one call.
static struct late_totals enter_late_work(int device)
{
    struct late_totals totals = late_totals(device), *entered = &entered_totals[device];
    if (totals.calls != entered->calls) {
        struct counted_call late = {
            .suspect.name = "graph instantiation or a failed launch",
            .device = device,
            .ids = totals.ids - entered->ids,
            .foreign_ids = (unsigned)(totals.foreign_ids - entered->foreign_ids),
            .expected = take_late_expectations(device),
            .without_rule = totals.without_rule - entered->without_rule,
            .may_cause = true,
            .opaque = totals.opaque_calls != entered->opaque_calls,
        };
        counter_leave(counter_enter(&late), &late);
        *entered = totals;
    }
    return totals;
}

void enter_all_late_work(void)
{
    for (int device = 0; device < MAX_DEVICES; device++)
        enter_late_work(device);
}

static bool has_finished(const struct context *context, uint64_t patience)
{
    // Asking would end a capture.
    return !active_captures && context_finishes_within(context->handle, patience);
}

bool all_contexts_have_finished(void)
{
    each_context(context)
        if (context->handle && !has_finished(context, LAST_WORK_PATIENCE))
            return false;
    return true;
}

// Launches after the window are not entered one by one, so only the totals show one beside a
// marker.
static bool others_were_at_work(struct late_totals before, struct late_totals after)
{
    return before.others_in_driver || after.others_in_driver || before.calls != after.calls ||
           before.ids != after.ids;
}

void read_grid_counter(const struct context *context, enum counter_reading reading)
{
    struct marker *marker = marker_of(context);
    struct late_totals before = enter_late_work(context->device);
    if (reading == WHILE_IDLE && !(counter_devices_needing_marker() >> context->device & 1))
        return;
    bool must_ask = reading == BEFORE_TEARDOWN || reading == IF_FINISHED;
    uint64_t patience = reading == BEFORE_TEARDOWN ? LAST_WORK_PATIENCE : ANSWER_PATIENCE;
    if (must_ask && (!marker_can_run(marker) || !has_finished(context, patience)))
        return;
    struct counted_call read = {.device = context->device, .awaits_id = true};
    struct interval *interval = counter_enter(&read);
    read.ids = marker_read(marker, MARKER_PATIENCE, &read.grid_id);
    read.awaits_id = false;
    TELL_SOURCE(after_marker);
    if (!window_is_open() && others_were_at_work(before, late_totals(context->device)))
        read.grid_id = 0;
    counter_leave(interval, &read);
}

void read_grid_counters(enum counter_reading reading)
{
    uint64_t done = 0;
    each_context(context) {
        if (context->handle && marker_of(context)->function && !(done >> context->device & 1)) {
            done |= UINT64_C(1) << context->device;
            read_grid_counter(context, reading);
        }
    }
}

ON(forked_child)
{
    memset(entered_totals, 0, sizeof entered_totals);
}
