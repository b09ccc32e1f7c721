#include "analysis/load/gaps.h"

#include "analysis/attribution.h"
#include "analysis/load/calls.h"
#include "analysis/load/host_records.h"

enum { MOST_QUEUED = RECENT_CALLS / 4 };

struct queued_gap {
    struct queued_gap *next;
    struct gap gap;
    launch_list late_totals;
    bool past_until;
};

struct gap_queue {
    struct queued_gap *first, *last, *spare;
    size_t length;
    int64_t taken, waiting_launches; // the second: in gaps that wait for the modules
    int64_t last_call_taken;
    struct gap *latest_waiting[MAX_DEVICES];
    launch_list late_totals[MAX_DEVICES];
    launch_list scratch; // most gaps are done with at once, so they share these entries
};

static struct gap_queue *queue_of(struct loading *loading)
{
    if (!loading->gaps)
        loading->gaps = NEW(struct gap_queue);
    return loading->gaps;
}

static bool is_plausible(int64_t count)
{
    return count >= 0 && count < INT64_C(1) << 44;
}

void load_late_expected(struct loading *loading, const struct late_expected_record *record)
{
    int64_t device = value_of(record->device);
    if (device_numbered(loading->process, device) && is_plausible(record->count))
        *APPEND(queue_of(loading)->late_totals[device], NEW(struct internal_launch)) =
            (struct internal_launch){.name = intern(&loading->texts, record->name),
                                     .count = record->count,
                                     .is_total = true,
                                     .late = true,
                                     .transfer = record->class == CLASS_MEMSET ? MEMSET_TRANSFER
                                                                               : COPY_TRANSFER,
                                     .site = stack_from(loading, record->site, STAGE_UNKNOWN)};
}

static struct gap gap_of(struct loading *loading, const struct gap_record *record)
{
    return (struct gap){
        .device = value_of(record->device),
        .first_call = value_of(record->first_call),
        .last_call = value_of(record->last_call),
        .calls = record->calls,
        .time = loading->time,
        .internal = record->internal,
        .unattributed = record->unattributed,
        .first_id = value_of(record->grid_id),
        .taken_by = intern(&loading->texts, record->taken_by),
        .late = record->late,
        .observed = {record->internal == 1 ? intern(&loading->texts, record->name) : NULL,
                     record->grid, record->block, value_of(record->tid)},
        .without_rule = {record->without_rule,
                         record->without_rule ? EITHER_TRANSFER : NO_TRANSFER},
    };
}

void queue_gap(struct loading *loading, const struct gap_record *record)
{
    struct gap_queue *queue = queue_of(loading);
    if (!is_plausible(record->internal) || !is_plausible(record->unattributed) ||
        !is_plausible(record->without_rule))
        return;
    struct queued_gap *queued = queue->spare ?: NEW(struct queued_gap);
    queue->spare = queued->next;
    *queued = (struct queued_gap){NULL, gap_of(loading, record), .past_until = loading->past_until};
    if (record->late && device_numbered(loading->process, queued->gap.device)) {
        queued->late_totals = queue->late_totals[queued->gap.device];
        queue->late_totals[queued->gap.device] = (launch_list){0};
    }
    *(queue->first ? &queue->last->next : &queue->first) = queued;
    queue->last = queued;
    queue->length++;
    take_gaps(loading, false);
}

// One gap, or several that threads have made overlap, with what their calls should have launched.
struct gathering {
    struct loading *loading;
    struct gap gap;
    struct call *call;
    size_t entries; // of the queue's scratch list that are in use
    int64_t launches_to_skip;
};

static void expect(struct gathering *gathering, struct internal_launch launch)
{
    launch_list *scratch = &gathering->loading->gaps->scratch;
    if (gathering->entries == scratch->count)
        APPEND(*scratch, NEW(struct internal_launch));
    *scratch->items[gathering->entries++] = launch;
    if (gathering->gap.expected_count < LARGEST_NUMBER)
        gathering->gap.expected_count += launch.count;
}

static void expect_predicted(const struct predicted_launch *launch, void *data)
{
    struct gathering *gathering = data;
    struct call *call = gathering->call;
    if (gathering->launches_to_skip-- > 0 || gathering->entries > 4 * (size_t)RECENT_CALLS)
        return;
    // Which of a call's launches the observer missed is not known.
    bool is_certain = gathering->gap.observed.name || !call->observed_launches;
    expect(gathering, (struct internal_launch){.name = is_certain ? launch->name : NULL,
                                               .grid = launch->grid,
                                               .block = launch->block,
                                               .count = 1,
                                               .transfer = transfer_in(call),
                                               .call = call,
                                               .site = call->site});
}

static void gather_call(struct gathering *gathering, struct call *call)
{
    struct gap *gap = &gathering->gap;
    if (!call || call->late || call->device != gap->device || !transfer_in(call) || call->is_in_gap)
        return;
    gathering->call = call;
    gathering->launches_to_skip = gap->observed.name ? 0 : call->observed_launches;
    if (!predict_launches(&call->operation, expect_predicted, gathering)) {
        gap->without_rule.kinds |= transfer_in(call);
        gap->without_rule.only_call = gap->without_rule.count++ ? NULL : call;
    }
    if (gap->observed.name)
        call->observed_launches++;
    else
        call->is_in_gap = true;
}

static void gather_calls(struct gathering *gathering, int64_t first, int64_t last)
{
    const struct loading *loading = gathering->loading;
    if (first <= 0 || last < first)
        return;
    int64_t start = last - first > RECENT_CALLS ? last - RECENT_CALLS : first;
    for (size_t i = 0; start > first && i < loading->process->calls.count; i++) {
        struct call *call = loading->process->calls.items[i];
        if (call->id >= first && call->id < start)
            gather_call(gathering, call);
    }
    for (int64_t id = start; id <= last; id++)
        gather_call(gathering, find_call(loading, id));
}

static void gather_folded_calls(struct gathering *gathering)
{
    struct gap *gap = &gathering->gap;
    struct folded_transfers folded = take_folded_transfers(gathering->loading, gap);
    each(total, folded.expected.list)
        expect(gathering, *total);
    gap->without_rule.count += folded.without_rule;
    gap->without_rule.kinds |= folded.kinds_without_rule;
}

static bool loaded_in(const struct loading *loading, const struct module *module,
                      const struct gap *gap)
{
    const struct call *call = module->in_known_call ? find_call(loading, module->position) : NULL;
    if (module->is_in_gap || (call && call->device != gap->device && call->class != CLASS_LOAD))
        return false;
    if (gap->late || (gap->last_call == UNKNOWN && !module->in_known_call))
        return module->time <= gap->time;
    return module->position >= gap->first_call && module->position <= gap->last_call;
}

static void gather_modules(struct gathering *gathering)
{
    const module_list *modules = &gathering->loading->process->modules;
    struct gap *gap = &gathering->gap;
    // Threads can load modules in another order than that of their calls.
    enum { MOST_OUT_OF_ORDER = 64 };
    size_t first = gap->late ? 0 : modules->count;
    while (first && modules->items[first - 1]->position >= gap->first_call)
        first--;
    for (size_t i = first > MOST_OUT_OF_ORDER ? first - MOST_OUT_OF_ORDER : 0; i < modules->count;
         i++) {
        struct module *module = modules->items[i];
        if (module->is_in_gap || (!gap->late && module->position < gap->first_call) ||
            !loaded_in(gathering->loading, module, gap))
            continue;
        module->is_in_gap = !gap->observed.name;
        APPEND(gap->modules, module);
    }
}

static void gather(struct gathering *gathering, const struct queued_gap *queued, int64_t first_call)
{
    const struct gap *gap = &gathering->gap;
    int64_t highest = gathering->loading->highest_call;
    gather_folded_calls(gathering);
    gather_calls(gathering, first_call,
                 gap->late || gap->last_call > highest ? highest : gap->last_call);
    each(total, queued->late_totals)
        expect(gathering, *total);
    gather_modules(gathering);
}

// Launches beyond those that are expected; negative if some are missing.
static int64_t surplus_of(const struct gap *gap)
{
    int64_t surplus = gap->internal - gap->expected_count;
    each(module, gap->modules)
        surplus -= (int64_t)module->zero_fills.count;
    return surplus;
}

static bool adds_up(const struct gap *gap)
{
    return !surplus_of(gap);
}

static bool can_merge(const struct gap *gap, const struct gap *next)
{
    return !gap->late && !gap->observed.name && !next->observed.name && !gap->unattributed &&
           !next->unattributed && gap->internal <= LARGEST_NUMBER && gap->device == next->device;
}

static bool overlaps(const struct gap *gap, const struct gap *next)
{
    return next->first_call > 0 && next->first_call <= gap->last_call;
}

// A call that ran beside an anchor is in the gaps on both sides of it, and its launches in one.
static bool goes_on_in(const struct gap *gap, const struct queued_gap *queued)
{
    const struct gap *next = &queued->gap;
    if (queued->past_until || !can_merge(gap, next))
        return false;
    if (next->first_call == gap->first_call && next->last_call == gap->last_call && !next->late)
        return true;
    return overlaps(gap, next) && !adds_up(gap);
}

static void extend(struct gap *gap, const struct gap *next)
{
    if (next->first_id != gap->first_id + gap->internal)
        gap->first_id = UNKNOWN;
    if (next->first_call != gap->first_call || next->last_call != gap->last_call)
        gap->calls += next->calls > 0 && next->calls < INT32_MAX && gap->calls < LARGEST_NUMBER
                          ? next->calls
                          : 0;
    gap->first_call = next->first_call < gap->first_call ? next->first_call : gap->first_call;
    gap->last_call = next->last_call > gap->last_call ? next->last_call : gap->last_call;
    gap->time = next->time;
    gap->internal += next->internal;
    gap->late = next->late;
    gap->without_rule.count += next->without_rule.count;
    gap->without_rule.kinds |= next->without_rule.kinds;
}

// It stays readable until the next gap is queued.
static const struct queued_gap *remove_from_queue(struct gap_queue *queue,
                                                  struct queued_gap *previous)
{
    struct queued_gap **link = previous ? &previous->next : &queue->first, *queued = *link;
    *link = queued->next;
    if (queue->last == queued)
        queue->last = previous;
    queue->length--;
    queued->next = queue->spare;
    queue->spare = queued;
    return queued;
}

static void merge_later_gaps(struct gathering *gathering)
{
    enum { MOST_OF_OTHER_DEVICES = 256 };
    struct gap_queue *queue = gathering->loading->gaps;
    struct queued_gap *previous = NULL;
    for (int skipped = 0; skipped < MOST_OF_OTHER_DEVICES;) {
        struct queued_gap *next = previous ? previous->next : queue->first;
        if (next && next->gap.device != gathering->gap.device) {
            previous = next;
            skipped++;
        } else if (next && goes_on_in(&gathering->gap, next)) {
            const struct queued_gap *merged = remove_from_queue(queue, previous);
            extend(&gathering->gap, &merged->gap);
            gather(gathering, merged, merged->gap.first_call);
        } else {
            return;
        }
    }
}

static void name_calls(const struct loading *loading, struct gap *gap)
{
    const struct call *first = find_call(loading, gap->first_call),
                      *last = find_call(loading, gap->last_call);
    gap->first_name = first ? first->name : NULL;
    gap->last_name = last ? last->name : NULL;
    gap->in_context_creation =
        gap->calls == 1 && !gap->late && first && first->class == CLASS_CONTEXT;
}

// The calls of launches that are not kept will be gone by the time that the modules are known.
static void copy_expected(struct loading *loading, struct gap *gap)
{
    size_t used = loading->process->internal.count + loading->gaps->waiting_launches;
    size_t room = used < MOST_KEPT ? MOST_KEPT - used : 0;
    struct launch_totals_by_cause rest = {0};
    launch_list shared = gap->expected;
    gap->expected = (launch_list){0};
    each(launch, shared) {
        if (gap->expected.count < room || !gap->expected.count)
            *APPEND(gap->expected, NEW(struct internal_launch)) = *launch;
        else
            add_to_launch_totals(&rest, launch);
    }
    each(launch, gap->expected)
        if (launch->call)
            keep_call(loading, launch->call);
    loading->gaps->waiting_launches += (int64_t)gap->expected.count;
    each(total, rest.list)
        APPEND(gap->expected, total);
}

static void keep_gap(struct gathering *gathering, bool waits)
{
    struct loading *loading = gathering->loading;
    struct gap *gap = APPEND(loading->process->gaps, NEW(struct gap));
    *gap = gathering->gap;
    gap->is_kept = true;
    if (gap->without_rule.only_call)
        keep_call(loading, gap->without_rule.only_call);
    if (waits) {
        copy_expected(loading, gap);
        loading->gaps->latest_waiting[(uint64_t)gap->device % MAX_DEVICES] = gap;
        return;
    }
    for (size_t i = 0; i < gap->expected.count && loading->process->internal.count + i < MOST_KEPT;
         i++)
        if (gap->expected.items[i]->call)
            keep_call(loading, gap->expected.items[i]->call);
    explain_gap(loading->process, gap, &loading->visitor);
    gap->expected = (launch_list){0};
}

// The latest few gaps that did not add up, and so wait to be explained. Start with 0 in `back`.
static struct gap *next_waiting_gap(const struct process *process, size_t *back)
{
    enum { MOST_SEARCHED = 256 };
    while (++*back <= process->gaps.count && *back <= MOST_SEARCHED)
        if (!process->gaps.items[process->gaps.count - *back]->is_explained)
            return process->gaps.items[process->gaps.count - *back];
    return NULL;
}

// Gaps are written in bursts, and the launches that the last one lacks come with the next burst.
static bool add_to_earlier_gap(struct loading *loading, struct gap *gap)
{
    struct gap *earlier = loading->gaps->latest_waiting[(uint64_t)gap->device % MAX_DEVICES];
    if (!earlier || gap->late || !can_merge(earlier, gap) || !overlaps(earlier, gap) ||
        surplus_of(earlier) >= 0)
        return false;
    copy_expected(loading, gap);
    extend(earlier, gap);
    earlier->expected_count += gap->expected_count;
    each(launch, gap->expected)
        APPEND(earlier->expected, launch);
    each(module, gap->modules)
        APPEND(earlier->modules, module);
    return true;
}

static bool has_been_read(const struct loading *loading, int64_t call)
{
    return call > 0 && call <= loading->highest_call;
}

static void take_gap(struct loading *loading, const struct queued_gap *queued)
{
    struct process *process = loading->process;
    struct gathering gathering = {loading, queued->gap};
    struct gap *gap = &gathering.gap;
    if (process->launches.internal + process->launches.unattributed > LARGEST_NUMBER)
        return;
    if (queued->past_until && (gap->late || !has_been_read(loading, gap->last_call))) {
        process->count_cut_short |=
            gap->late ? process->window_end != UNKNOWN : has_been_read(loading, gap->first_call);
        return;
    }
    gather(&gathering, queued, gap->first_call);
    merge_later_gaps(&gathering);
    name_calls(loading, gap);
    gap->number = loading->gaps->taken++;
    if (gap->last_call > loading->gaps->last_call_taken)
        loading->gaps->last_call_taken = gap->last_call;
    gap->expected = (launch_list){loading->gaps->scratch.items, gathering.entries};
    process->launches.internal += gap->internal;
    process->launches.unattributed += gap->unattributed;

    if (add_to_earlier_gap(loading, gap))
        return;
    bool has_room = process->gaps.count < 2 * (size_t)MOST_KEPT;
    bool is_routine = gap->observed.name || (adds_up(gap) && !gap->unattributed && !gap->late);
    if (gap->modules.count || (!is_routine && has_room))
        keep_gap(&gathering, true);
    else if (gap->internal && process->internal.count < MOST_KEPT && has_room)
        keep_gap(&gathering, false);
    else
        explain_gap(process, gap, &loading->visitor);
}

static bool lacks_its_launches(const struct gap *gap, const struct call *call)
{
    return !gap->observed.name && gap->device == call->device && gap->first_call <= call->id &&
           call->id <= gap->last_call && surplus_of(gap) > 0;
}

void offer_call_to_gaps(struct loading *loading, struct call *call)
{
    size_t back = 0;
    if (!loading->gaps || call->id > loading->gaps->last_call_taken || !transfer_in(call))
        return;
    for (struct gap *gap; (gap = next_waiting_gap(loading->process, &back));) {
        if (!lacks_its_launches(gap, call))
            continue;
        struct gathering gathering = {loading, *gap};
        keep_call(loading, call);
        gather_call(&gathering, call);
        *gap = gathering.gap;
        for (size_t i = 0; i < gathering.entries; i++)
            *APPEND(gap->expected, NEW(struct internal_launch)) = *loading->gaps->scratch.items[i];
        return;
    }
}

void take_gaps(struct loading *loading, bool all)
{
    struct gap_queue *queue = loading->gaps;
    while (queue && queue->first &&
           (all || queue->length > MOST_QUEUED ||
            loading->highest_call - queue->first->gap.last_call > MOST_QUEUED))
        take_gap(loading, remove_from_queue(queue, NULL));
}
