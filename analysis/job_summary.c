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

// Ordinals differ from rank to rank, so a GPU is known by its UUID.
gpu_use_list list_gpus(const struct job *job)
{
    gpu_use_list gpus = {0};
    struct map by_identity = {0};
    each(member, job->members) {
        for (const struct held_context *context = member->contexts;
             context < member->contexts + member->context_count; context++) {
            if (!context->counts_as_held)
                continue;
            struct gpu_use **gpu = (struct gpu_use **)map_text(
                &by_identity, format("%s %s", member->host, context->uuid ?: ""));
            if (!*gpu)
                *(*gpu = APPEND(gpus, NEW(struct gpu_use))) =
                    (struct gpu_use){member->host, context->uuid, context->gpu};
            (*gpu)->contexts++;
            (*gpu)->memory = context->memory == UNKNOWN || (*gpu)->memory == UNKNOWN
                                 ? UNKNOWN
                                 : (*gpu)->memory + context->memory;
            if (LAST((*gpu)->members) != member)
                APPEND((*gpu)->members, member);
        }
    }
    return gpus;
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
