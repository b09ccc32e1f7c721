#pragma once
// Costs taken together, as a report's rows take them.

#include "analysis/startup/account.h"

struct cost_group {
    const char *key;
    struct cost sum; // of all, with the rest from the largest
    cost_list costs;
};

typedef LIST(struct cost_group) cost_groups;

// The largest first. `costs` must be so too.
cost_groups group_costs(const cost_list *costs, const char *(*key_of)(const struct cost *));

// Keys. None is NULL.
const char *by_activity(const struct cost *cost);
const char *by_line(const struct cost *cost);
