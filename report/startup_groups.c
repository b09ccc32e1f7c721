#include "report/startup_groups.h"

#include "report/words/startup.h"

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const struct cost_group *)b)->sum.ns, ((const struct cost_group *)a)->sum.ns);
}

cost_groups group_costs(const cost_list *costs, const char *(*key_of)(const struct cost *))
{
    cost_groups groups = {0};
    struct map by_key = {0};
    each(cost, *costs) {
        const char *key = key_of(cost);
        struct cost_group **group = (struct cost_group **)map_text(&by_key, key);
        if (*group) {
            (*group)->sum.ns += cost->ns;
            (*group)->sum.count += cost->count;
            (*group)->sum.count_is_sampled |= cost->count_is_sampled;
            (*group)->sum.activity.bytes += cost->activity.bytes;
        } else {
            *group = APPEND(groups, NEW(struct cost_group));
            **group = (struct cost_group){key, *cost};
        }
        APPEND((*group)->costs, cost);
    }
    SORT(groups, largest_first);
    return groups;
}

const char *by_activity(const struct cost *cost)
{
    return activity_text(&cost->activity);
}

const char *by_line(const struct cost *cost)
{
    return own_line_text(cost->activity.site) ?: "";
}
