#include "analysis/job_summary.h"

#include "analysis/diff.h"

enum { MOST_RANGES = 12, MOST_BASELINE_GROUPS = 8 };

struct ranges {
    text_list list;
    int64_t first, last, count;
};

static void close_range(struct ranges *ranges)
{
    if (ranges->count && ranges->list.count <= MOST_RANGES)
        APPEND(ranges->list, ranges->list.count == MOST_RANGES ? "…"
                             : ranges->first == ranges->last
                                 ? format("%ld", ranges->first)
                                 : format("%ld-%ld", ranges->first, ranges->last));
}

static void add_range(struct ranges *ranges, int64_t first, int64_t last)
{
    if (first > last || (ranges->count && last <= ranges->last))
        return;
    if (!ranges->count || first != ranges->last + 1) {
        close_range(ranges);
        ranges->first = first;
    }
    ranges->last = last;
    ranges->count += last - first + 1;
}

static const char *ranges_text(struct ranges *ranges, const char *noun)
{
    close_range(ranges);
    const char *total =
        ranges->list.count > MOST_RANGES ? format(" (%ld in all)", ranges->count) : "";
    return ranges->count ? format("%s%s %s%s", noun, ranges->count == 1 ? "" : "s",
                                  join_some(&ranges->list, SIZE_MAX), total)
                         : NULL;
}

const char *members_text(const member_list *members)
{
    struct ranges ranks = {0}, pids = {0};
    each(member, *members) {
        int64_t number = member->rank == UNKNOWN ? member->pid : member->rank;
        add_range(member->rank == UNKNOWN ? &pids : &ranks, number, number);
    }
    return join(ranges_text(&ranks, "rank"), " and ", ranges_text(&pids, "pid")) ?: "none";
}

const char *missing_ranks(const struct job *job)
{
    struct ranges missing = {0};
    int64_t next = 0;
    if (job->walk->rank != UNKNOWN || job->walk->pid != UNKNOWN)
        return NULL;
    each(member, job->members) {
        if (member->rank != UNKNOWN && member->rank < job->size) {
            add_range(&missing, next, member->rank - 1);
            next = member->rank + 1;
        }
    }
    add_range(&missing, next, job->size - 1);
    return ranges_text(&missing, "rank");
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
            struct gpu_use **gpu = (struct gpu_use **)map_text(
                &by_identity, format("%s %s", member->host, context->uuid ?: ""));
            if (!*gpu)
                *(*gpu = APPEND(gpus, NEW(struct gpu_use))) =
                    (struct gpu_use){member->host, context->uuid, context->gpu};
            (*gpu)->contexts++;
            if (context->counts_as_held)
                (*gpu)->memory = context->memory == UNKNOWN || (*gpu)->memory == UNKNOWN
                                     ? UNKNOWN
                                     : (*gpu)->memory + context->memory;
            if (LAST((*gpu)->members) != member)
                APPEND((*gpu)->members, member);
        }
    }
    return gpus;
}

trouble_list list_troubles(const struct job *job)
{
    trouble_list troubles = {0};
    struct map by_text = {0};
    each(member, job->members) {
        struct trouble **trouble =
            member->trouble ? (struct trouble **)map_text(&by_text, member->trouble) : NULL;
        if (trouble && !*trouble)
            (*trouble = APPEND(troubles, NEW(struct trouble)))->text = member->trouble;
        if (trouble)
            APPEND((*trouble)->members, member);
    }
    return troubles;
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

json_t *make_baseline(const struct job *job)
{
    json_t *groups = json_array();
    each(group, job->groups) {
        if (!group->profile || json_array_size(groups) == MOST_BASELINE_GROUPS)
            break;
        const char *members = group->members.items[group->members.count - 1]->rank == UNKNOWN
                                  ? plural((int64_t)group->members.count, "process", "processes")
                                  : members_text(&group->members);
        json_array_append_new(groups, JSON_OBJECT({"members", json_text(members)},
                                                  {"profile", json_incref(group->profile)}));
    }
    return JSON_OBJECT({BASELINE_KEY, json_integer(BASELINE_FORMAT)},
                       {"complete", json_boolean(job->complete)},
                       {"processes", json_count((int64_t)job->members.count)},
                       {"most", json_incref(job->most)}, {"groups", groups});
}
