#include "report/words/jobs.h"

#include "report/words/process.h"
#include "report/words/units.h"

enum { MOST_RANGES = 12 };

const char *const phase_labels[PHASE_COUNT] = {
    "before CUDA", "constructors", "cuInit", "contexts", "modules and JIT", "writing the trace"};

const char *ranges_text(range_list ranges, const char *noun)
{
    const char *text = NULL;
    int64_t count = 0, shown = 0;
    each(range, ranges) {
        count += range->last - range->first + 1;
        if (shown++ < MOST_RANGES)
            text = join(text, ", ",
                        range->first == range->last ? format("%ld", range->first)
                                                    : format("%ld-%ld", range->first, range->last));
    }
    text = join(text, ", ", shown > MOST_RANGES ? format("… (%ld in all)", count) : NULL);
    return text ? format("%s%s %s", noun, count == 1 ? "" : "s", text) : NULL;
}

const char *members_text(const member_list *members)
{
    return join(ranges_text(ranks_of(members), "rank"), " and ",
                ranges_text(unranked_pids(members), "pid"))
               ?: "none";
}

const char *member_text(const struct member *member)
{
    return member->rank == UNKNOWN ? format("pid %ld", member->pid)
                                   : format("rank %ld", member->rank);
}

// NULL if it is not known.
static const char *counted(int64_t value, struct reason doubt, const char *one, const char *many)
{
    struct figure figure = figure_of(value, doubt);
    return figure.value == UNKNOWN ? NULL : counted_figure(figure, one, many);
}

const char *profile_summary(const json_t *profile)
{
    const json_t *totals = json_object_get(profile, "totals");
    int64_t result = number_of(profile, "init_result"),
            internal = number_of(totals, "internal_launches"),
            contexts = number_of(totals, "contexts"), modules = number_of(totals, "modules");
    if (!profile)
        return "other behaviours, not listed";
    if (result > 0)
        return format("cuInit failed with error %ld", result);
    if (result)
        return text_of(profile, "trigger") ? "cuInit did not return, or was not reached"
                                           : "did not start CUDA";
    struct reason doubt = flag_of(profile, "cut_off") ? BECAUSE(KILLED) : BECAUSE(NONE);
    const char *text = counted(internal, doubt, "internal launch", "internal launches")
                           ?: "internal launches unknown";
    text = join(text, ", ", counted(contexts, doubt, "context", "contexts"));
    return join(text, ", ", counted(modules, doubt, "module", "modules"));
}

trouble_list list_troubles(const struct job *job)
{
    trouble_list troubles = {0};
    struct map by_text = {0};
    each(member, job->members) {
        if (!is_in_trouble(&member->standing))
            continue;
        const char *text =
            member->standing.damaged ? "its trace is damaged" : state_text(member->standing);
        struct trouble **trouble = (struct trouble **)map_text(&by_text, text);
        if (!*trouble) {
            *trouble = APPEND(troubles, NEW(struct trouble));
            (*trouble)->text = text;
        }
        APPEND((*trouble)->members, member);
    }
    return troubles;
}
