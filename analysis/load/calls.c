#include "analysis/load/calls.h"
#include "analysis/attribution.h"

struct recent_calls {
    struct call *by_id[RECENT_CALLS];
    struct call *by_correlation[4 * RECENT_CALLS];  // calls that are not recorded take numbers too
    struct folded_transfers transfers[MAX_DEVICES]; // that no gap has taken yet
};

enum transfer transfer_in(const struct call *call)
{
    if (call->result || call->captured)
        return NO_TRANSFER;
    if (call->class == CLASS_MEMSET)
        return MEMSET_TRANSFER;
    if (call->class == CLASS_COPY && call->operation.route != ROUTE_UNKNOWN)
        return call->operation.route == ROUTE_COPY_ENGINE ? NO_TRANSFER : COPY_TRANSFER;
    bool stays_on_gpu = call->class == CLASS_COPY && !call->between_host_and_device &&
                        !strstr(call->name, "Hto") && !strstr(call->name, "toH");
    return stays_on_gpu ? COPY_TRANSFER : NO_TRANSFER;
}

static void fold_time(struct loading *loading, const struct call *call)
{
    struct folded_calls *folded = &loading->process->folded;
    int64_t **busy = (int64_t **)map_number(&loading->thread_times, call->tid);
    if (!*busy)
        *busy = NEW(int64_t);
    if (**busy < LARGEST_NUMBER)
        **busy += call->ns;
    if (**busy > folded->busiest_thread_ns)
        folded->busiest_thread_ns = **busy;
    if (call->time + call->ns > folded->last_end)
        folded->last_end = call->time + call->ns;
}

struct folding {
    struct folded_transfers *transfers;
    const struct call *call;
};

static void fold_launch(const struct predicted_launch *launch, void *data)
{
    const struct folding *folding = data;
    add_to_launch_totals(&folding->transfers->expected,
                         &(struct internal_launch){.name = launch->name,
                                                   .count = 1,
                                                   .transfer = transfer_in(folding->call),
                                                   .site = folding->call->site});
}

static void fold_transfer(struct folded_transfers *transfers, const struct call *call)
{
    transfers->last_call = call->id;
    if (!predict_launches(&call->operation, fold_launch, &(struct folding){transfers, call})) {
        transfers->without_rule++;
        transfers->kinds_without_rule |= transfer_in(call);
    }
}

static void fold_call(struct loading *loading, const struct call *call)
{
    loading->process->folded.count++;
    if (!call->late && call->ns != UNKNOWN)
        fold_time(loading, call);
    if (transfer_in(call) && !call->is_in_gap && !call->late && !call->observed_launches &&
        device_numbered(loading->process, call->device))
        fold_transfer(&loading->recent->transfers[call->device], call);
    if (loading->visitor.call)
        loading->visitor.call(loading->process, call, loading->visitor.data);
}

static struct call **recent_place(const struct loading *loading, int64_t id)
{
    return &loading->recent->by_id[(uint64_t)id % RECENT_CALLS];
}

static struct call **correlation_place(const struct loading *loading, int64_t correlation)
{
    return &loading->recent
                ->by_correlation[(uint64_t)correlation % COUNT_OF(loading->recent->by_correlation)];
}

static struct call *list_as_kept(struct process *process, struct call *call)
{
    call->kept = true;
    *map_number(&process->calls_by_id, call->id) = call;
    return APPEND(process->calls, call);
}

struct call *add_call(struct loading *loading, int64_t id, bool is_notable)
{
    if (id > loading->highest_call)
        loading->highest_call = id;
    if (is_notable || loading->process->calls.count < MOST_KEPT) {
        struct call *call = NEW(struct call);
        call->id = id;
        return list_as_kept(loading->process, call);
    }
    if (!loading->recent)
        loading->recent = NEW(struct recent_calls);
    struct call **place = recent_place(loading, id);
    if (*place)
        fold_call(loading, *place);
    else
        *place = NEW(struct call);
    **place = (struct call){.id = id};
    return *place;
}

void keep_call(struct loading *loading, struct call *call)
{
    if (call->kept)
        return;
    *recent_place(loading, call->id) = NULL;
    list_as_kept(loading->process, call);
}

struct call *find_call(const struct loading *loading, int64_t id)
{
    struct call *recent = loading->recent ? *recent_place(loading, id) : NULL;
    return recent && recent->id == id ? recent : call_with_id(loading->process, id);
}

struct call *last_call_with(const struct loading *loading, int64_t correlation)
{
    struct call *recent = loading->recent ? *correlation_place(loading, correlation) : NULL;
    if (recent && correlation && recent->correlation == correlation)
        return recent;
    return find_number(&loading->by_correlation, correlation);
}

void note_correlation(struct loading *loading, struct call *call)
{
    call->shares_correlation = last_call_with(loading, call->correlation);
    if (call->kept)
        *map_number(&loading->by_correlation, call->correlation) = call;
    if (loading->recent)
        *correlation_place(loading, call->correlation) = call;
}

struct call *earlier_in_runtime_call(const struct call *call)
{
    // Its place may have gone to another call since.
    struct call *earlier = call->shares_correlation;
    return earlier && earlier->correlation == call->correlation && earlier->id < call->id ? earlier
                                                                                          : NULL;
}

struct folded_transfers take_folded_transfers(const struct loading *loading, const struct gap *gap)
{
    struct folded_transfers none = {0};
    if (!loading->recent || !device_numbered(loading->process, gap->device) || gap->observed.name)
        return none;
    struct folded_transfers taken = loading->recent->transfers[gap->device];
    loading->recent->transfers[gap->device] = none;
    return taken.last_call >= gap->first_call ? taken : none;
}

void fold_remaining_calls(struct loading *loading)
{
    for (int64_t i = 1; loading->recent && i <= RECENT_CALLS; i++) {
        const struct call *call = *recent_place(loading, loading->highest_call + i);
        if (call)
            fold_call(loading, call);
    }
}
