#include "shim/count/counter.h"

#include "shim/base/log.h"
#include "shim/cuda/call.h"
#include "shim/output/coverage.h"
#include "shim/output/trace.h"

// Past this, the count stops waiting for the oldest ids: their kernels may never end.
enum { MAX_INTERVALS = 50000, CORRELATION_BUCKETS = 8192 };

struct interval {
    struct interval *next, *next_in_bucket;
    uint64_t enter, exit; // on the counter's logical clock; exit is 0 while the call runs
    uint32_t correlation; // not 0 while it is in a bucket
    bool is_named;        // by the observer, whose events say nothing of the ids before them
    struct counted_call call;
};

// The calls since the last anchor that closed a gap.
struct open_gap {
    struct gap gap;
    uint64_t known_ids, last_call;
    uint64_t unordered_until; // an anchor that began sooner may have an id among theirs
};

struct device_count {
    struct interval *first, *last; // in order of entry
    size_t length;
    struct open_gap carried;
    uint64_t last_id, settled_call, internal;
    uint64_t latest_anchor, latest_suspect; // on the logical clock
    bool used, changed, broken, mixed;
};

DEFINE_LOCK(counter_lock, RANK_COUNTER);
static struct device_count devices[MAX_DEVICES];
static struct interval *spare, *by_correlation[CORRELATION_BUCKETS];
static uint64_t logical_clock, window_end = UINT64_MAX;
static _Atomic uint64_t needing_marker;
static const char *_Atomic unwrapped;

struct interval *counter_enter(const struct counted_call *call)
{
    if (call->device < 0 || call->device >= MAX_DEVICES)
        return NULL;
    HOLD(&counter_lock);
    struct device_count *device = &devices[call->device];
    struct interval *interval = spare ?: allocate(sizeof *interval);
    device->used = true;
    if (!interval) {
        device->broken = true;
        return NULL;
    }
    spare = interval->next;
    *interval = (struct interval){.enter = ++logical_clock, .call = *call};
    if (call->new_id) {
        *call->new_id = next_call_id();
        interval->call.suspect.call = *call->new_id;
    }
    if (device->last)
        device->last->next = interval;
    else
        device->first = interval;
    device->last = interval;
    device->length++;
    return interval;
}

static void leave_bucket(struct interval *interval)
{
    if (!interval->correlation)
        return;
    struct interval **link = &by_correlation[interval->correlation % CORRELATION_BUCKETS];
    while (*link != interval)
        link = &(*link)->next_in_bucket;
    *link = interval->next_in_bucket;
    interval->correlation = 0;
}

void counter_note_correlation(struct interval *interval, uint32_t correlation)
{
    if (!interval || !correlation)
        return;
    HOLD(&counter_lock);
    struct interval **bucket = &by_correlation[correlation % CORRELATION_BUCKETS];
    leave_bucket(interval);
    interval->correlation = correlation;
    interval->next_in_bucket = *bucket;
    *bucket = interval;
}

void counter_note_grid_id(uint32_t correlation, uint64_t grid_id)
{
    HOLD(&counter_lock);
    // The driver calls inside one runtime call share a number, and are reported oldest first.
    struct interval *oldest = NULL;
    for (struct interval *interval = by_correlation[correlation % CORRELATION_BUCKETS]; interval;
         interval = interval->next_in_bucket)
        if (interval->correlation == correlation)
            oldest = interval;
    if (!oldest)
        return;
    leave_bucket(oldest);
    oldest->call.grid_id = grid_id;
    oldest->call.awaits_id = !oldest->exit;
    devices[oldest->call.device].changed = true;
}

static void note_need_for_marker(const struct interval *interval)
{
    const struct counted_call *call = &interval->call;
    struct device_count *device = &devices[call->device];
    bool is_anchor = call->awaits_id || (call->grid_id && !interval->is_named);
    if (is_anchor && interval->enter > device->latest_anchor)
        device->latest_anchor = interval->enter;
    if (!is_anchor && call->may_cause)
        device->latest_suspect = interval->exit;
    if ((device->latest_suspect > device->latest_anchor) != (needing_marker >> call->device & 1))
        needing_marker ^= UINT64_C(1) << call->device;
}

void counter_leave(struct interval *interval, const struct counted_call *outcome)
{
    if (!interval)
        return;
    HOLD(&counter_lock);
    struct counted_call *call = &interval->call;
    interval->exit = ++logical_clock;
    call->suspect.kernel = outcome->suspect.kernel;
    call->ids = outcome->ids;
    call->grid_id = call->grid_id ?: outcome->grid_id; // CUPTI's record can overtake the return
    call->foreign_ids = outcome->foreign_ids;
    call->expected = outcome->expected;
    call->may_cause = outcome->may_cause;
    call->opaque |= outcome->opaque;
    call->awaits_id = outcome->awaits_id && !call->grid_id;
    if (!call->awaits_id)
        leave_bucket(interval);
    devices[call->device].changed = true;
    note_need_for_marker(interval);
}

bool counter_note_named(int device, uint64_t grid_id)
{
    struct counted_call named = {.device = device, .ids = 1, .grid_id = grid_id};
    struct interval *interval = counter_enter(&(struct counted_call){.device = device});
    if (!interval)
        return false;
    lock(&counter_lock);
    bool is_new = grid_id > devices[device].last_id;
    devices[device].internal += is_new;
    interval->is_named = true;
    unlock(&counter_lock);
    counter_leave(interval, is_new ? &named : &(struct counted_call){0});
    return is_new;
}

void counter_note_unwrapped(const char *name)
{
    const char *none = NULL;
    if (atomic_compare_exchange_strong(&unwrapped, &none, name)) {
        record_source(SOURCE_INTERPOSITION, false, BECAUSE(UNKNOWN_FUNCTION, name));
        end_coverage(EVIDENCE(LAUNCHES) | EVIDENCE(INTERNAL_LAUNCHES),
                     BECAUSE(UNKNOWN_FUNCTION, name));
    }
}

bool counter_saw_unwrapped(void)
{
    return unwrapped;
}

void counter_note_window_end(void)
{
    HOLD(&counter_lock);
    window_end = ++logical_clock;
}

uint64_t counter_devices_needing_marker(void)
{
    return needing_marker;
}

static bool overlaps_or_precedes(const struct interval *interval, const struct interval *anchor)
{
    return interval && interval->enter < anchor->exit;
}

// The call with the lowest known id. If `patient`, NULL while a lower one may still arrive.
static const struct interval *next_anchor(const struct device_count *device, bool patient)
{
    const struct interval *anchor = NULL;
    for (const struct interval *interval = device->first;
         interval && (!anchor || overlaps_or_precedes(interval, anchor));
         interval = interval->next) {
        const struct counted_call *call = &interval->call;
        if (call->awaits_id && patient)
            return NULL;
        if (call->grid_id && interval->exit && !interval->is_named &&
            (!anchor || call->grid_id < anchor->call.grid_id))
            anchor = interval;
    }
    return anchor;
}

static bool is_before(const struct interval *interval, const struct interval *anchor)
{
    if (interval->call.grid_id)
        return interval->exit && interval->call.grid_id <= anchor->call.grid_id;
    return interval->exit && interval->exit < anchor->enter;
}

static void add_suspect(struct gap *gap, const struct interval *interval)
{
    const struct suspect *suspect = &interval->call.suspect;
    if (interval->call.opaque)
        gap->opaque_call = suspect->name;
    if (!interval->call.may_cause)
        return;
    // Threads can enter in another order than they took their call ids.
    if (!gap->calls || (suspect->call && suspect->call < gap->first.call))
        gap->first = *suspect;
    if (!gap->calls || !suspect->call || suspect->call > gap->last.call)
        gap->last = *suspect;
    gap->calls++;
    gap->without_rule += interval->call.without_rule;
    gap->opaque_calls += interval->call.opaque;
    gap->after_window |= interval->enter > window_end && !suspect->call;
}

// Moves the interval at `link` into the open gap. `previous` is the one before it in the list.
static void carry(struct device_count *device, struct interval **link, struct interval *previous)
{
    struct interval *interval = *link;
    struct open_gap *carried = &device->carried;
    add_suspect(&carried->gap, interval);
    join_expected(&carried->gap.expected, interval->call.expected);
    carried->known_ids += interval->call.ids;
    carried->gap.unattributed += interval->call.foreign_ids;
    if (interval->call.suspect.call > carried->last_call)
        carried->last_call = interval->call.suspect.call;
    leave_bucket(interval);
    *link = interval->next;
    if (device->last == interval)
        device->last = previous;
    device->length--;
    interval->next = spare;
    spare = interval;
}

static void carry_calls_before(struct device_count *device, const struct interval *anchor)
{
    struct interval **link = &device->first, *previous = NULL;
    while (overlaps_or_precedes(*link, anchor)) {
        if (is_before(*link, anchor)) {
            carry(device, link, previous);
        } else {
            previous = *link;
            link = &previous->next;
        }
    }
}

static void carry_oldest_calls(struct device_count *device)
{
    struct interval **link = &device->first, *previous = NULL;
    while (*link && device->length > MAX_INTERVALS / 2) {
        if (!(*link)->exit) {
            previous = *link;
            link = &previous->next;
            continue;
        }
        if ((*link)->exit > device->carried.unordered_until)
            device->carried.unordered_until = (*link)->exit;
        carry(device, link, previous);
    }
}

// Adds the calls that ran beside the anchor. Fails if one may have taken an id on either side of
// it.
static bool add_overlapping_calls(const struct device_count *device, const struct interval *anchor,
                                  struct gap *gap)
{
    bool beside_uncounted_launches = anchor->call.suspect.call && anchor->exit > window_end;
    if (beside_uncounted_launches || anchor->enter <= device->carried.unordered_until)
        return false;
    for (const struct interval *interval = device->first; overlaps_or_precedes(interval, anchor);
         interval = interval->next) {
        const struct counted_call *call = &interval->call;
        if ((!call->grid_id || !interval->exit) && (call->ids || call->awaits_id))
            return false;
        add_suspect(gap, interval);
        if (call->foreign_ids)
            gap->opaque_call = call->suspect.name;
    }
    return true;
}

static void close_gap(struct device_count *device, struct gap *gap, uint64_t grid_id)
{
    uint64_t known_ids = device->carried.known_ids;
    if (grid_id < device->last_id + known_ids) {
        device->broken = true; // this driver does not number launches as the count assumes
    } else {
        uint64_t ids = grid_id - device->last_id - known_ids;
        gap->device = (int)(device - devices);
        gap->opaque_call = unwrapped ?: gap->opaque_call;
        if (gap->opaque_call || gap->unattributed > ids)
            gap->unattributed = ids;
        gap->internal = ids - gap->unattributed;
        if (known_ids == 1 && !gap->unattributed)
            gap->first_id = device->last_id + 1;
        device->internal += gap->internal;
        device->mixed |= gap_may_hide_launches(gap);
        record_gap(gap);
    }
    if (device->carried.last_call > device->settled_call)
        device->settled_call = device->carried.last_call;
    device->last_id = grid_id;
    device->carried = (struct open_gap){0};
}

static void settle_device(struct device_count *device, bool patient)
{
    if (device->length > MAX_INTERVALS && !next_anchor(device, patient))
        carry_oldest_calls(device);
    for (const struct interval *found; (found = next_anchor(device, patient));) {
        const struct interval anchor = *found;
        carry_calls_before(device, &anchor);
        struct gap gap = device->carried.gap;
        if (add_overlapping_calls(device, &anchor, &gap))
            close_gap(device, &gap, anchor.call.grid_id);
    }
}

static enum reason_id why_inexact(const struct device_count *device)
{
    if (device->broken)
        return REASON_IDS_NOT_CONSECUTIVE;
    if (device->mixed)
        return REASON_IDS_MIXED;
    bool unread = device->carried.gap.calls || unwrapped;
    for (const struct interval *interval = device->first; interval && !unread;
         interval = interval->next)
        unread = interval->call.may_cause;
    return unread ? REASON_COUNTER_UNREAD : REASON_NONE;
}

void counter_settle(enum settling settling)
{
    HOLD(&counter_lock);
    for (struct device_count *device = devices; device < devices + MAX_DEVICES; device++) {
        if (!device->changed && !(settling != SO_FAR && device->used))
            continue;
        device->changed = false;
        settle_device(device, settling == SO_FAR);
        WRITE_RECORD(count, now(), AT_ONCE, .device = present(device - devices),
                     .through = (int64_t)device->settled_call, .final = settling == FINAL,
                     .doubt = {why_inexact(device)});
    }
}

void counter_log_totals(void)
{
    HOLD(&counter_lock);
    for (struct device_count *device = devices; device < devices + MAX_DEVICES; device++) {
        if (!device->used)
            continue;
        struct reason doubt = {why_inexact(device)};
        if (doubt.id && !device->internal)
            log_line("internal launches on GPU %td: unknown (%s)", device - devices,
                     IN_WORDS(doubt));
        else
            log_line("internal launches on GPU %td: %s%lu", device - devices,
                     doubt.id ? "at least " : "", device->internal);
    }
}

ON(forked_child)
{
    if (!logical_clock)
        return; // so that a fork does not touch these pages
    memset(devices, 0, sizeof devices);
    memset(by_correlation, 0, sizeof by_correlation);
    needing_marker = 0;
    spare = NULL;
}
