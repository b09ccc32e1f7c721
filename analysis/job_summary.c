#include "analysis/job_summary.h"

static void extend(range_list *ranges, int64_t number)
{
    struct range *last = LAST(*ranges);
    if (last && number == last->last + 1)
        last->last = number;
    else if (!last || number > last->last)
        *APPEND(*ranges, NEW(struct range)) = (struct range){number, number};
}

range_list ranks_of(const member_list *members)
{
    range_list ranks = {0};
    each(member, *members)
        if (member->rank != UNKNOWN)
            extend(&ranks, member->rank);
    return ranks;
}

range_list unranked_pids(const member_list *members)
{
    range_list pids = {0};
    each(member, *members)
        if (member->rank == UNKNOWN)
            extend(&pids, member->pid);
    return pids;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

struct phase_spread spread_of(const struct job *job, enum phase phase)
{
    LIST(int64_t) times = {0};
    const struct member *slowest = NULL;
    each(member, job->members) {
        if (member->phases[phase] == UNKNOWN)
            continue;
        APPEND(times, &member->phases[phase]);
        slowest = slowest && slowest->phases[phase] >= member->phases[phase] ? slowest : member;
    }
    if (!slowest)
        return (struct phase_spread){UNKNOWN, UNKNOWN, UNKNOWN};
    SORT(times, ascending);
    return (struct phase_spread){*times.items[0], *times.items[(times.count - 1) / 2],
                                 slowest->phases[phase], slowest};
}

static void add_context(struct gpu_use *gpu, struct member *member,
                        const struct held_context *context)
{
    int64_t before = 0;
    gpu->contexts += context->counts_as_held;
    if (context->counts_as_held && LAST(gpu->members) != member)
        APPEND(gpu->members, member);
    if (member->gpu_peak.certainty != EXACT)
        gpu->memory.why = member->gpu_peak.why;
    for (size_t i = 0; i < context->step_count; before = context->steps[i++].bytes)
        *APPEND(gpu->changes, NEW(struct memory_step)) =
            (struct memory_step){context->steps[i].time, context->steps[i].bytes - before};
}

static int earliest_first(const void *a, const void *b)
{
    return COMPARE(((const struct memory_step *)a)->time, ((const struct memory_step *)b)->time);
}

static int64_t most_at_once(step_list changes)
{
    int64_t total = 0, most = 0;
    SORT(changes, earliest_first);
    each(change, changes) {
        total = (total + change->bytes) % (INT64_MAX / 2);
        most = total > most ? total : most;
    }
    return most;
}

// Ordinals differ from rank to rank, so a GPU is known by its UUID.
gpu_use_list list_gpus(const struct job *job)
{
    gpu_use_list gpus = {0}, held = {0};
    struct map by_identity = {0};
    each(member, job->members) {
        for (const struct held_context *context = member->contexts;
             context < member->contexts + member->context_count; context++) {
            struct gpu_use **gpu = (struct gpu_use **)map_text(
                &by_identity, format("%s %s", member->host, context->uuid ?: ""));
            if (!*gpu)
                *(*gpu = APPEND(gpus, NEW(struct gpu_use))) =
                    (struct gpu_use){member->host, context->uuid, context->gpu};
            add_context(*gpu, member, context);
        }
    }
    each(gpu, gpus) {
        gpu->memory = figure_of(most_at_once(gpu->changes), gpu->memory.why);
        if (gpu->contexts)
            APPEND(held, gpu);
    }
    return held;
}

static int fattest_first(const void *a, const void *b)
{
    return COMPARE(((const struct member *)b)->gpu_peak.value,
                   ((const struct member *)a)->gpu_peak.value);
}

member_list members_by_memory(const struct job *job)
{
    member_list members = {0};
    each(member, job->members)
        if (member->gpu_peak.value > 0)
            APPEND(members, member);
    SORT(members, fattest_first);
    return members;
}

size_t host_count(const struct job *job)
{
    struct map seen = {0};
    size_t count = 0;
    each(member, job->members) {
        count += !*map_text(&seen, member->host);
        *map_text(&seen, member->host) = member;
    }
    return count;
}

size_t rank_count(const struct job *job)
{
    size_t count = 0;
    int64_t last = UNKNOWN;
    each(member, job->members) {
        count += member->rank != UNKNOWN && member->rank != last;
        last = member->rank;
    }
    return count;
}
