#include "analysis/attribution.h"

#include "analysis/owners.h"
#include "binary/symbol_names.h"

// A copy that no rule covers may be split into a head, a body and a tail.
enum { MOST_LAUNCHES_WITHOUT_RULE = 3 };
// A counter that has gone wrong could claim any number. Past this they are only counted.
enum { MOST_UNEXPLAINED = 100000 };

void add_to_launch_totals(struct launch_totals_by_cause *totals,
                          const struct internal_launch *launch)
{
    uint64_t name = launch->name ? hash_bytes(launch->name, strlen(launch->name)) : 0;
    const uint64_t key[] = {name, launch->name_is_inferred, launch->transfer,
                            (uintptr_t)launch->site, launch->late};
    struct internal_launch *total = find_bytes(&totals->by_cause, key, sizeof key);
    if (!total) {
        total = APPEND(totals->list, NEW(struct internal_launch));
        *total = (struct internal_launch){.name = launch->name,
                                          .name_is_inferred = launch->name_is_inferred,
                                          .transfer = launch->transfer,
                                          .site = launch->site,
                                          .late = launch->late,
                                          .is_total = true};
        *map_bytes(&totals->by_cause, key, sizeof key) = total;
    }
    total->count += total->count < LARGEST_NUMBER ? launch->count : 0;
}

struct explaining {
    struct process *process;
    struct gap *gap;
    const struct folded_visitor *visitor;
    bool is_confirmed;
    int64_t added;
};

static void add_launch(struct explaining *explaining, struct internal_launch launch)
{
    struct process *process = explaining->process;
    struct gap *gap = explaining->gap;
    launch.gap = gap;
    launch.tid = gap->observed.tid;
    launch.late |= gap->late && !launch.variable && !launch.call;
    launch.grid_id =
        gap->first_id == UNKNOWN || launch.is_total ? UNKNOWN : gap->first_id + explaining->added;
    explaining->added += launch.count;
    launch.name_is_inferred = launch.name && explaining->is_confirmed;
    if (!launch.name_is_inferred) {
        launch.name = gap->observed.name;
        launch.grid = gap->observed.grid;
        launch.block = gap->observed.block;
    }

    if (launch.is_total && launch.name_is_inferred && !launch.late) {
        // Their calls have been folded away, but each was in the trace.
        for (int64_t i = 0; explaining->visitor->launch && i < launch.count; i++)
            explaining->visitor->launch(process, &launch, explaining->visitor->data);
    } else if (launch.is_total) {
        process->launches.not_listed += launch.count;
    } else if (launch.variable || (gap->is_kept && process->internal.count < MOST_KEPT)) {
        *APPEND(process->internal, NEW(struct internal_launch)) = launch;
        return;
    } else if (explaining->visitor->launch) {
        explaining->visitor->launch(process, &launch, explaining->visitor->data);
    }
    add_to_launch_totals(&process->folded.internal, &launch);
}

// With no name. A long run has any number after the window, so those get no entries.
static void add_alike(struct explaining *explaining, int64_t count, struct internal_launch launch)
{
    launch.is_total = explaining->gap->late || count > MOST_UNEXPLAINED;
    launch.count = launch.is_total ? count : 1;
    for (; count > 0; count -= launch.count)
        add_launch(explaining, launch);
}

static struct internal_launch zero_fill_of(struct module *module,
                                           const struct device_symbol *variable)
{
    struct predicted_launch launch = predict_zero_fill(variable->bytes, variable->managed);
    return (struct internal_launch){.name = launch.name,
                                    .grid = launch.grid,
                                    .block = launch.block,
                                    .count = 1,
                                    .module = module,
                                    .variable = variable,
                                    .call = module->call};
}

static bool is_cleared(const struct module *module, const struct device_symbol *variable)
{
    return find_number(&module->cleared, (intptr_t)variable);
}

static void add_zero_fill(struct explaining *explaining, struct module *module,
                          const struct device_symbol *variable)
{
    *map_number(&module->cleared, (intptr_t)variable) = module;
    module->internal_launches++;
    add_launch(explaining, zero_fill_of(module, variable));
}

static bool same_triple(struct triple a, struct triple b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static bool was_observed(const struct gap *gap, const struct internal_launch *expected)
{
    return same_text(gap->observed.name, expected->name) &&
           same_triple(gap->observed.grid, expected->grid) &&
           same_triple(gap->observed.block, expected->block);
}

static bool explain_observed_zero_fill(struct explaining *explaining, bool exactly)
{
    const struct gap *gap = explaining->gap;
    each(module, gap->modules) {
        each(variable, module->zero_fills) {
            struct internal_launch expected = zero_fill_of(module, variable);
            // Where the driver has other rules, variables of one size are still alike.
            bool fits = exactly ? was_observed(gap, &expected)
                                : starts_with(gap->observed.name, "memset") &&
                                      gap->observed.grid.x == expected.grid.x;
            if (fits && !is_cleared(module, variable)) {
                add_zero_fill(explaining, module, variable);
                return true;
            }
        }
    }
    return false;
}

// The observer tells the call, so the cause is known even where a rule is wrong.
static void explain_observed(struct explaining *explaining)
{
    struct gap *gap = explaining->gap;
    if (explain_observed_zero_fill(explaining, true))
        return;
    bool agrees = gap->without_rule.count;
    each(expected, gap->expected)
        agrees |= was_observed(gap, expected);
    gap->contradicts_rules = !agrees;
    if (explain_observed_zero_fill(explaining, false))
        return;
    add_launch(explaining, gap->expected.count
                               ? *FIRST(gap->expected)
                               : (struct internal_launch){.count = 1,
                                                          .transfer = gap->without_rule.kinds,
                                                          .call = gap->without_rule.only_call});
}

static int64_t zero_fills_left(const module_list *modules)
{
    int64_t count = 0;
    each(module, *modules)
        count += (int64_t)module->zero_fills.count - module->internal_launches;
    return count;
}

// Nothing saw them load, but the driver had their images by then.
static module_list unwatched_modules_before(const struct process *process, const struct gap *gap)
{
    module_list modules = {0};
    each(module, process->unwatched_modules)
        if (gap->is_kept && !module->internal_launches && module->time <= gap->time &&
            (gap->late || gap->last_call == UNKNOWN || module->position <= gap->last_call))
            APPEND(modules, module);
    return modules;
}

static void add_module(struct explaining *explaining, struct module *module)
{
    each(variable, module->zero_fills)
        if (!is_cleared(module, variable))
            add_zero_fill(explaining, module, variable);
}

// In the order of their calls.
static void add_expected(struct explaining *explaining)
{
    const module_list *modules = &explaining->gap->modules;
    size_t next = 0;
    each(expected, explaining->gap->expected) {
        while (next < modules->count &&
               (!expected->call || modules->items[next]->position <= expected->call->id))
            add_module(explaining, modules->items[next++]);
        add_launch(explaining, *expected);
    }
    while (next < modules->count)
        add_module(explaining, modules->items[next++]);
}

static void explain_counted(struct explaining *explaining)
{
    struct gap *gap = explaining->gap;
    module_list unwatched = unwatched_modules_before(explaining->process, gap);
    int64_t leeway = gap->without_rule.count * MOST_LAUNCHES_WITHOUT_RULE;
    gap->expected_count += zero_fills_left(&gap->modules);
    int64_t surplus = gap->internal - gap->expected_count, optional = zero_fills_left(&unwatched);
    if (optional && surplus >= optional && surplus <= optional + leeway) {
        each(module, unwatched)
            APPEND(gap->modules, module);
        surplus -= optional;
    }

    if (surplus < 0 || surplus > leeway) {
        // Ids that something else may have taken, as a graph does, are no count to check against.
        gap->contradicts_rules = gap->expected_count && !gap->taken_by;
        add_alike(explaining, gap->internal, (struct internal_launch){0});
        return;
    }
    explaining->is_confirmed = !surplus;
    add_expected(explaining);
    add_alike(explaining, surplus,
              (struct internal_launch){.transfer = gap->without_rule.kinds,
                                       .call = gap->without_rule.only_call});
}

void explain_gap(struct process *process, struct gap *gap, const struct folded_visitor *visitor)
{
    struct explaining explaining = {process, gap, visitor};
    if (gap->observed.name)
        explain_observed(&explaining);
    else
        explain_counted(&explaining);
    gap->is_explained = true;
    process->launches.contradictions += gap->contradicts_rules;
}

static int in_order_of_gaps(const void *a, const void *b)
{
    const struct internal_launch *first = a, *second = b;
    return COMPARE(first->gap->number, second->gap->number);
}

void explain_remaining_gaps(struct process *process, const struct folded_visitor *visitor)
{
    each(gap, process->gaps)
        if (!gap->is_explained)
            explain_gap(process, gap, visitor);
    SORT(process->internal, in_order_of_gaps);
    each(module, process->modules)
        if (module->internal_launches < (int64_t)module->zero_fills.count)
            module->internal_launches = UNKNOWN;
}

static int most_frequent_first(const void *a, const void *b)
{
    return COMPARE(((const struct cause *)b)->count, ((const struct cause *)a)->count);
}

static const char *key_of_cause(const struct internal_launch *launch)
{
    if (launch->variable)
        return format("%s %s", launch->variable->name, header_name(launch->variable->file) ?: "");
    return format("%d %d %s", launch->transfer, launch->late && !launch->transfer,
                  key_of_owner(owner_of(launch->site)));
}

static void add_to_causes(const launch_list *launches, cause_list *causes, struct map *by_key)
{
    each(launch, *launches) {
        struct cause **cause = (struct cause **)map_text(by_key, key_of_cause(launch));
        if (!*cause) {
            *cause = APPEND(*causes, NEW(struct cause));
            (*cause)->first = launch;
        }
        (*cause)->count += launch->count;
        (*cause)->unnamed += launch->name ? 0 : launch->count;
        APPEND((*cause)->launches, launch);
    }
}

cause_list group_causes(const struct process *process)
{
    cause_list causes = {0};
    struct map by_key = {0};
    add_to_causes(&process->internal, &causes, &by_key);
    add_to_causes(&process->folded.internal.list, &causes, &by_key);
    SORT(causes, most_frequent_first);
    return causes;
}
