#include "analysis/load/gaps.h"

#include "analysis/attribution.h"
#include "analysis/load/calls.h"

enum { MOST_QUEUED = RECENT_CALLS / 4 };

// A counter that has gone wrong could claim any number. Past this they are only counted.
enum { MOST_UNEXPLAINED = 100000 };

struct queued_gap {
    struct queued_gap *next;
    struct gap_record record;
    int64_t time;
    bool past_until;
};

struct gap_queue {
    struct queued_gap *first, *last, *spare;
    size_t length;
    // The observer's launches come as a record each, and share their gap.
    struct gap latest, *latest_kept;
    int64_t launches_in_latest, zero_fills_left;
};

void queue_gap(struct loading *loading, const struct gap_record *record)
{
    if (!loading->gaps)
        loading->gaps = NEW(struct gap_queue);
    struct gap_queue *queue = loading->gaps;
    struct queued_gap *queued = queue->spare ?: NEW(struct queued_gap);
    queue->spare = queued->next;
    *queued = (struct queued_gap){NULL, *record, loading->time, loading->past_until};
    queued->record.name = intern(&loading->texts, record->name);
    queued->record.taken_by = intern(&loading->texts, record->taken_by);
    if (queue->first)
        queue->last->next = queued;
    else
        queue->first = queued;
    queue->last = queued;
    queue->length++;
    take_gaps(loading, false);
}

static void count_transfer(struct gap *gap, struct call *call)
{
    if (call && !call->late && call->device == gap->device && transfer_in(call)) {
        gap->transfer_kinds |= transfer_in(call);
        gap->only_transfer = gap->transfers++ ? NULL : call;
    }
}

static void look_at_calls(const struct loading *loading, struct gap *gap)
{
    const struct call *first = find_call(loading, gap->first_call),
                      *last = find_call(loading, gap->last_call);
    gap->first_name = first ? first->name : NULL;
    gap->last_name = last ? last->name : NULL;
    gap->in_context_creation =
        gap->calls == 1 && !gap->late && first && first->class == CLASS_CONTEXT;
    if (gap->first_call <= 0)
        return;
    add_folded_transfers(loading, gap);
    int64_t end = gap->late || gap->last_call > loading->highest_call ? loading->highest_call
                                                                      : gap->last_call;
    int64_t start = end - gap->first_call > RECENT_CALLS ? end - RECENT_CALLS : gap->first_call;
    for (int64_t id = start; id <= end; id++)
        count_transfer(gap, find_call(loading, id));
    if (start == gap->first_call)
        return;
    each(call, loading->process->calls)
        if (call->id >= gap->first_call && call->id < start)
            count_transfer(gap, call);
}

static void add_late_transfers(struct gap *gap, const struct gap_record *record)
{
    if (record->memsets > 0)
        gap->transfer_kinds |= MEMSET_TRANSFER;
    if (record->copies > 0)
        gap->transfer_kinds |= COPY_TRANSFER;
    if (record->memsets > 0 || record->copies > 0) {
        gap->transfers += record->memsets + record->copies;
        gap->only_transfer = NULL;
    }
}

static int64_t count_zero_fills(const struct process *process, const struct gap *gap)
{
    int64_t count = 0;
    for (size_t i = process->modules.count;
         i-- && process->modules.items[i]->position >= gap->first_call;) {
        struct module *module = process->modules.items[i];
        if (module->position <= gap->last_call) {
            module->is_counted = true;
            count += (int64_t)module->zero_fills.count;
        }
    }
    return count;
}

// The modules that had loaded by the time of the gap, and that no earlier one holds.
static int64_t count_late_zero_fills(const struct process *process, const struct gap *gap)
{
    int64_t count = 0;
    each(module, process->modules) {
        const struct call *call = call_with_id(process, module->position);
        if (!module->is_counted && module->time <= gap->time &&
            (!call || call->device == gap->device || call->class == CLASS_LOAD)) {
            module->is_counted = true;
            module->counted_in = gap;
            count += (int64_t)module->zero_fills.count;
        }
    }
    return count;
}

static struct gap *kept_gap(struct loading *loading)
{
    struct gap_queue *queue = loading->gaps;
    if (!queue->latest_kept) {
        queue->latest_kept = APPEND(loading->process->gaps, NEW(struct gap));
        *queue->latest_kept = queue->latest;
        if (queue->latest.only_transfer)
            keep_call(loading, queue->latest.only_transfer);
    }
    return queue->latest_kept;
}

static void take_launch(struct loading *loading, struct internal_launch launch)
{
    struct process *process = loading->process;
    struct gap_queue *queue = loading->gaps;
    int64_t earlier = queue->launches_in_latest++;
    if (queue->zero_fills_left-- > 0 || process->internal.count < MOST_KEPT) {
        launch.gap = kept_gap(loading);
        *APPEND(process->internal, NEW(struct internal_launch)) = launch;
        return;
    }
    launch.gap = &queue->latest;
    explain_as_transfer(&launch, earlier);
    process->folded.internal_launches[launch.transfer]++;
    if (loading->visitor.launch)
        loading->visitor.launch(process, &launch, loading->visitor.data);
}

static void count_without_entries(struct process *process, struct gap *gap, int64_t launches)
{
    int64_t most = gap->transfers > 0 ? gap->transfers * MOST_LAUNCHES_PER_TRANSFER : 0;
    int64_t explained = launches < most ? launches : most;
    gap->not_listed += launches;
    process->launches.not_listed += launches;
    process->launches.only_counted += launches - explained;
    process->folded.internal_launches[gap->transfer_kinds] += explained;
}

static bool has_been_read(const struct loading *loading, int64_t call)
{
    return call > 0 && call <= loading->highest_call;
}

static bool continues(const struct gap *latest, const struct gap *gap)
{
    return latest->device == gap->device && latest->first_call == gap->first_call &&
           latest->last_call == gap->last_call && latest->internal && !latest->late && !gap->late &&
           !gap->unattributed;
}

static void take_gap(struct loading *loading, const struct queued_gap *queued)
{
    struct process *process = loading->process;
    struct gap_queue *queue = loading->gaps;
    const struct gap_record *record = &queued->record;
    struct gap gap = {value_of(record->device),
                      value_of(record->first_call),
                      value_of(record->last_call),
                      record->calls,
                      queued->time,
                      record->internal,
                      record->unattributed,
                      .taken_by = record->taken_by,
                      .late = record->late};
    if (gap.internal < 0 || gap.unattributed < 0 ||
        process->launches.internal + process->launches.unattributed > LARGEST_NUMBER)
        return;
    if (queued->past_until && (gap.late || !has_been_read(loading, gap.last_call))) {
        process->count_cut_short |=
            gap.late ? process->window_end != UNKNOWN : has_been_read(loading, gap.first_call);
        return;
    }
    process->launches.internal += gap.internal;
    process->launches.unattributed += gap.unattributed;
    if (!continues(&queue->latest, &gap)) {
        look_at_calls(loading, &gap);
        add_late_transfers(&gap, record);
        queue->latest = gap;
        queue->latest_kept = NULL;
        queue->launches_in_latest = 0;
        queue->zero_fills_left = gap.late ? count_late_zero_fills(process, kept_gap(loading))
                                          : count_zero_fills(process, &gap);
    }
    // A long run has any number of later ones, so only its zero-fills get entries.
    int64_t listed = gap.internal;
    if (gap.late || listed > MOST_UNEXPLAINED + MOST_LAUNCHES_PER_TRANSFER *
                                                    (process->folded.count + RECENT_CALLS))
        listed = listed < queue->zero_fills_left ? listed : queue->zero_fills_left;
    int64_t first_id = value_of(record->grid_id);
    for (int64_t i = 0; i < listed; i++)
        take_launch(loading, (struct internal_launch){
                                 NULL, first_id == UNKNOWN ? UNKNOWN : first_id + i,
                                 value_of(record->tid), record->grid, record->block, record->name});
    if (listed < gap.internal)
        count_without_entries(process, kept_gap(loading), gap.internal - (listed > 0 ? listed : 0));
    if (gap.unattributed && process->gaps.count < 2 * (size_t)MOST_KEPT)
        kept_gap(loading);
}

void take_gaps(struct loading *loading, bool all)
{
    struct gap_queue *queue = loading->gaps;
    while (queue && queue->first &&
           (all || queue->length > MOST_QUEUED ||
            loading->highest_call - value_of(queue->first->record.last_call) > MOST_QUEUED)) {
        struct queued_gap *queued = queue->first;
        take_gap(loading, queued);
        queue->first = queued->next;
        queue->length--;
        queued->next = queue->spare;
        queue->spare = queued;
    }
}
