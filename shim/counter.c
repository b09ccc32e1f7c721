#include "shim/counter.h"

#include <stdio.h>

#include "shim/gaps.h"
#include "shim/log.h"
#include "shim/record.h"

// Past this, the count stops waiting for the id of a kernel that may never end.
enum { MAX_WAITING_SPANS = 20000 };

struct ledger {
    struct span *first, *last; // in order of entry
    struct span *last_matched; // by a grid id; the next one usually belongs just after it
    size_t length;
    uint64_t last_id, settled_call, internal;
    bool used, changed, broken, mixed;
};

static pthread_mutex_t counter_lock = PTHREAD_MUTEX_INITIALIZER;
static struct ledger ledgers[MAX_DEVICES];
static struct span *spare;
static uint64_t logical_clock, window_end = UINT64_MAX;
static const char *_Atomic unwrapped;

#define each(span, ledger) for (struct span *span = (ledger)->first; span; span = span->next)

struct span *counter_enter(const struct span *span)
{
    if (span->device < 0 || span->device >= MAX_DEVICES)
        return NULL;
    HOLD(&counter_lock);
    struct ledger *ledger = &ledgers[span->device];
    struct span *copy = spare ?: allocate(sizeof *copy);
    if (!copy) {
        ledger->broken = true;
        return NULL;
    }
    spare = spare ? spare->next : NULL;
    *copy = *span;
    copy->enter = ++logical_clock;
    *(ledger->last ? &ledger->last->next : &ledger->first) = copy;
    ledger->last = copy;
    ledger->length++;
    ledger->used = true;
    return copy;
}

void counter_leave(struct span *span, const struct span *outcome)
{
    if (!span)
        return;
    HOLD(&counter_lock);
    span->exit = ++logical_clock;
    span->kernel = outcome->kernel;
    span->ids = outcome->ids;
    span->grid_id = span->grid_id ?: outcome->grid_id; // CUPTI's record can overtake the return
    span->foreign_ids = outcome->foreign_ids;
    span->may_cause = outcome->may_cause;
    span->opaque |= outcome->opaque;
    span->awaits_id = outcome->awaits_id && !span->grid_id;
    ledgers[span->device].changed = true;
}

static struct span *find_awaiting(struct span *span, uint32_t correlation)
{
    while (span && !(span->awaits_id && !span->grid_id && span->correlation == correlation))
        span = span->next;
    return span;
}

void counter_note_grid_id(uint32_t correlation, uint64_t grid_id)
{
    HOLD(&counter_lock);
    for (struct ledger *ledger = ledgers; ledger < ledgers + MAX_DEVICES; ledger++) {
        struct span *span = find_awaiting(ledger->last_matched, correlation)
                                ?: find_awaiting(ledger->first, correlation);
        if (span) {
            span->grid_id = grid_id;
            span->awaits_id = !span->exit;
            ledger->last_matched = span;
            ledger->changed = true;
            return;
        }
    }
}

bool counter_note_named(int device, uint64_t grid_id)
{
    struct span named = {.device = device, .ids = 1, .grid_id = grid_id, .no_anchor = true};
    {
        HOLD(&counter_lock);
        if (device < 0 || device >= MAX_DEVICES || grid_id <= ledgers[device].last_id)
            return false;
        ledgers[device].internal++;
    }
    counter_leave(counter_enter(&named), &named);
    return true;
}

void counter_note_unwrapped(const char *name)
{
    const char *none = NULL;
    if (atomic_compare_exchange_strong(&unwrapped, &none, name)) {
        char reason[128];
        snprintf(reason, sizeof reason, "the program can reach %s without the shim", name);
        record_source("interposition", false, reason);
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

bool counter_needs_marker(int device)
{
    HOLD(&counter_lock);
    uint64_t last_anchor = 0, last_cause = 0;
    each(span, &ledgers[device]) {
        if (span->awaits_id || (span->grid_id && !span->no_anchor))
            last_anchor = span->enter;
        else if (span->may_cause && (!span->exit || span->exit > last_cause))
            last_cause = span->exit ?: UINT64_MAX;
    }
    return last_cause > last_anchor;
}

static bool overlaps_or_precedes(const struct span *span, const struct span *anchor)
{
    return span && span->enter < anchor->exit;
}

// The lowest known id, or NULL while an earlier launch's id may still arrive.
static struct span *next_anchor(const struct ledger *ledger, bool patient)
{
    struct span *anchor = NULL;
    for (struct span *span = ledger->first; span && (!anchor || overlaps_or_precedes(span, anchor));
         span = span->next) {
        if (span->awaits_id && patient)
            return NULL;
        if (span->grid_id && span->exit && !span->no_anchor &&
            (!anchor || span->grid_id < anchor->grid_id))
            anchor = span;
    }
    return anchor;
}

static bool is_before(const struct span *span, const struct span *anchor)
{
    return span->exit &&
           (span->grid_id ? span->grid_id <= anchor->grid_id : span->exit < anchor->enter);
}

// Sums up the calls since the last anchor. Fails if one may have taken its id on either side.
static bool describe_gap(const struct ledger *ledger, const struct span *anchor, struct gap *gap,
                         uint64_t *known_ids)
{
    if (anchor->ids && anchor->call && anchor->exit > window_end)
        return false;
    for (const struct span *span = ledger->first; overlaps_or_precedes(span, anchor);
         span = span->next) {
        bool before = is_before(span, anchor);
        if (!before && (!span->grid_id || !span->exit) && (span->ids || span->awaits_id))
            return false;
        *known_ids += before ? span->ids : 0;
        gap->unattributed += before ? span->foreign_ids : 0;
        if (span->opaque || (!before && span->foreign_ids))
            gap->opaque_call = span->name;
        if (span->may_cause) {
            // Threads can enter in another order than they took their call ids.
            if (!gap->first || (span->call && span->call < gap->first->call))
                gap->first = span;
            if (!gap->last || !span->call || span->call > gap->last->call)
                gap->last = span;
            gap->calls++;
            gap->after_window |= span->enter > window_end && !span->call;
        }
    }
    return true;
}

static void retire(struct ledger *ledger, const struct span *anchor)
{
    const struct span limit = *anchor;
    struct span **link = &ledger->first, *kept = NULL;
    for (struct span *span; overlaps_or_precedes(span = *link, &limit);) {
        if (!is_before(span, &limit)) {
            kept = span;
            link = &span->next;
            continue;
        }
        if (span->call > ledger->settled_call)
            ledger->settled_call = span->call;
        *link = span->next;
        span->next = spare;
        spare = span;
        ledger->length--;
    }
    if (!*link)
        ledger->last = kept;
    ledger->last_matched = NULL;
    ledger->last_id = limit.grid_id;
}

static void settle_at(struct ledger *ledger, struct span *anchor)
{
    struct gap gap = {.device = anchor->device, .opaque_call = unwrapped};
    uint64_t known_ids = 0;
    if (!describe_gap(ledger, anchor, &gap, &known_ids)) {
        anchor->no_anchor = true;
        return;
    }
    if (anchor->grid_id < ledger->last_id + known_ids) {
        ledger->broken = true; // this driver does not number launches as the count assumes
    } else {
        uint64_t ids = anchor->grid_id - ledger->last_id - known_ids;
        if (gap.opaque_call || gap.unattributed > ids)
            gap.unattributed = ids;
        gap.internal = ids - gap.unattributed;
        gap.first_id = known_ids == 1 && !gap.unattributed ? ledger->last_id + 1 : 0;
        ledger->internal += gap.internal;
        ledger->mixed |= gap_may_hide_launches(&gap);
        record_gap(&gap);
    }
    retire(ledger, anchor);
}

static const char *why_inexact(const struct ledger *ledger)
{
    if (ledger->broken)
        return "the driver's grid ids were not consecutive";
    if (ledger->mixed)
        return "some unattributed ids may be internal launches";
    each(span, ledger)
        if (span->may_cause)
            return "the grid counter could not be read after the last calls";
    return NULL;
}

void counter_settle(enum settling settling)
{
    HOLD(&counter_lock);
    for (struct ledger *ledger = ledgers; ledger < ledgers + MAX_DEVICES; ledger++) {
        if (!ledger->changed && !(settling != SO_FAR && ledger->used))
            continue;
        ledger->changed = false;
        for (struct span *anchor;
             (anchor =
                  next_anchor(ledger, settling == SO_FAR && ledger->length < MAX_WAITING_SPANS));)
            settle_at(ledger, anchor);
        struct buffer *out = record_begin(RECORD_count, now());
        put_int(out, "device", ledger - ledgers);
        put_int(out, "through", (int64_t)ledger->settled_call);
        put_text(out, "inexact", why_inexact(ledger));
        if (settling == FINAL)
            put_flag(out, "final", true);
        record_end(AT_ONCE);
    }
}

void counter_log_totals(void)
{
    HOLD(&counter_lock);
    for (struct ledger *ledger = ledgers; ledger < ledgers + MAX_DEVICES; ledger++) {
        if (!ledger->used)
            continue;
        const char *doubt = why_inexact(ledger);
        if (doubt && !ledger->internal)
            log_line("internal launches on GPU %td: unknown (%s)", ledger - ledgers, doubt);
        else
            log_line("internal launches on GPU %td: %s%lu", ledger - ledgers,
                     doubt ? "at least " : "", ledger->internal);
    }
}

void counter_reset_in_child(void)
{
    pthread_mutex_init(&counter_lock, NULL);
    memset(ledgers, 0, sizeof ledgers);
    spare = NULL;
}
