#include "report/views/startup.h"

#include "common/text.h"
#include "report/startup_groups.h"
#include "report/startup_json.h"
#include "report/views/parts.h"
#include "report/words/startup.h"
#include "report/words/units.h"

#define WORTH_EXPLAINING_NS 1000000000
enum { MOST_ROWS = 7, MOST_NAMES = 2, MOST_LAST_PLACES = 2, MOST_FRAMES = 8 };

static bool is_part_of_import(const struct cost *cost)
{
    enum activity_kind kind = cost->activity.kind;
    return cost->package && (kind == DOING_IMPORT || kind == DOING_LIBRARY ||
                             kind == DOING_CONSTRUCTOR || kind == DOING_CUDA_CALL);
}

// The default report has one row for each thing that the reader could do something about.
static const char *by_row(const struct cost *cost)
{
    const struct activity *activity = &cost->activity;
    if (is_part_of_import(cost))
        return activity_verb(DOING_IMPORT);
    if (activity->kind == DOING_CODE && !cost->is_own_code)
        return format("code at %s", by_line(cost));
    if (is_wait(activity->kind))
        return format("%s at %s", by_activity(cost), by_line(cost));
    bool has_own_row = activity->kind <= DOING_UNSAMPLED_CODE;
    return has_own_row ? by_activity(cost) : activity_verb(activity->kind);
}

static const char *by_name(const struct cost *cost)
{
    const char *name = is_part_of_import(cost) ? cost->package : activity_name(&cost->activity);
    return !name ? "" : cost->activity.kind == DOING_DISK ? file_name(name) : name;
}

// "importing torch 1.9 s, transformers 0.8 s, 41 more"
static const char *row_text(const struct cost_group *row)
{
    cost_groups names = group_costs(&row->costs, by_name);
    struct activity activity = {is_part_of_import(&row->sum) ? DOING_IMPORT
                                                             : row->sum.activity.kind};
    size_t shown = 0;
    for (; shown < names.count && shown < MOST_NAMES + (activity.kind == DOING_COMPILE); shown++) {
        const struct cost_group *name = names.items[shown];
        if (shown && name->sum.ns < row->sum.ns / 20)
            break;
        bool is_all = name->sum.ns > row->sum.ns - row->sum.ns / 20;
        const char *text = join(*name->key ? name->key
                                : is_all   ? NULL
                                           : "other",
                                " ", is_all ? NULL : duration_text(name->sum.ns));
        const char *detail = cost_detail(&name->sum);
        activity.name =
            join(activity.name, ", ", join(text, " ", detail ? format("(%s)", detail) : NULL));
    }
    if (shown < names.count)
        activity.name = join(activity.name, ", ", format("%zu more", names.count - shown));
    return activity_text(&activity);
}

static const char *where_text(const struct cost_group *row)
{
    cost_groups lines = group_costs(&row->costs, by_line);
    const struct cost_group *line = FIRST(lines);
    if (*line->key)
        return line->sum.ns > row->sum.ns * 3 / 4 ? line->key : format("%s and more", line->key);
    const struct tree_process *process = line->sum.process;
    return process && process->parent ? command_label(process) : NULL;
}

static json_t *share_table(json_t *document)
{
    return TABLE(document, {NULL, 7, RIGHT}, {NULL, 4, RIGHT}, {.gap = 1});
}

static void add_row_of(json_t *table, const struct cost_group *row, int64_t total)
{
    add_share(table, duration_text(row->sum.ns), row->sum.ns, total,
              join(row_text(row), " · ", where_text(row)));
}

static void add_largest_costs(json_t *document, const struct account *account)
{
    int64_t total = account->ready.time, rest = total;
    cost_groups rows = group_costs(&account->costs, by_row);
    json_t *table = share_table(document);
    int64_t unknown = time_doing(&account->costs, DOING_UNKNOWN);
    for (size_t i = 0;
         i < rows.count && i < MOST_ROWS && (!i || rows.items[i]->sum.ns > total / 40); i++) {
        add_row_of(table, rows.items[i], total);
        rest -= rows.items[i]->sum.ns;
        unknown = rows.items[i]->sum.activity.kind == DOING_UNKNOWN ? 0 : unknown;
    }
    if (rest)
        add_share(table, duration_text(rest), rest, total,
                  unknown ? format("the rest, %s of it unknown: --time", duration_text(unknown))
                          : "the rest: --time");
}

static void add_after_ready(json_t *document, const struct account *account, size_t most,
                            int64_t least_ns)
{
    cost_groups rows = group_costs(&account->after_ready, by_row);
    if (!rows.count || FIRST(rows)->sum.ns < least_ns)
        return;
    paragraph(document);
    heading(document, "After ready, which slows the first requests");
    json_t *table = TABLE(document, {NULL, 7, RIGHT}, {.gap = 1});
    for (size_t i = 0; i < rows.count && i < most && rows.items[i]->sum.ns >= least_ns; i++)
        ROW(table, duration_text(rows.items[i]->sum.ns),
            join(row_text(rows.items[i]), " · ", where_text(rows.items[i])));
}

static void add_last_places(json_t *document, const struct account *account, size_t most)
{
    for (size_t i = 0; i < account->last_places.count && i < most; i++) {
        const struct last_place *last = account->last_places.items[i];
        if (i && !last->activity.site && most == MOST_LAST_PLACES)
            break;
        json_t *frames = sampled_stack_json(last->sample->place);
        paragraph(document);
        line(document, "%s", last_place_text(last));
        add_stack(document, frames, MOST_FRAMES);
        json_decref(frames);
    }
}

static void add_caveats(json_t *document, const struct account *account)
{
    text_list caveats = account_caveats(account);
    each(caveat, caveats)
        styled(document, DIM, "%s", caveat);
}

bool is_worth_explaining(const struct account *account)
{
    return account &&
           (account->ready.time >= WORTH_EXPLAINING_NS || account->tree->ready.is_given ||
            (account->last_places.count && FIRST(account->last_places)->ns >= WORTH_EXPLAINING_NS));
}

void add_startup(json_t *document, const struct account *account)
{
    if (!is_worth_explaining(account))
        return;
    paragraph(document);
    heading(document, "%s: %s", command_label(FIRST(account->tree->processes)),
            ready_headline(account));
    add_largest_costs(document, account);
    if (straggler_text(account))
        line(document, "%s", straggler_text(account));
    add_caveats(document, account);
    add_after_ready(document, account, 3, 50000000);
    add_last_places(document, account, MOST_LAST_PLACES);
    json_t *findings = startup_findings_json(account);
    each_element(finding, findings)
        add_finding(document, finding, NULL);
    json_decref(findings);
}

static const char *by_process(const struct cost *cost)
{
    return cost->process ? tree_process_label(cost->process) : "no process";
}

// Processes, their lines, and what was done from each.
static void add_level(json_t *table, const cost_list *costs, int64_t total, int depth)
{
    static const char *(*const keys[])(const struct cost *) = {by_process, by_line, by_activity};
    cost_groups groups = group_costs(costs, keys[depth]);
    int64_t rest = 0, rest_count = 0;
    each(group, groups) {
        if (group->sum.ns < total / 200 && groups.count > 1) {
            rest += group->sum.ns;
            rest_count++;
            continue;
        }
        const char *label = *group->key ? group->key : "at no line of the program's";
        add_share(table, duration_text(group->sum.ns), group->sum.ns, total,
                  format("%*s%s", 2 * depth, "",
                         depth == 2 ? join(label, ", ", cost_detail(&group->sum)) : label));
        if (depth < 2)
            add_level(table, &group->costs, total, depth + 1);
    }
    if (rest_count)
        add_share(table, duration_text(rest), rest, total,
                  format("%*s%ld smaller: --json", 2 * depth, "", rest_count));
}

static void add_imports(json_t *document, const struct account *account)
{
    if (!account->packages.count)
        return;
    paragraph(document);
    heading(document, "Imports");
    json_t *table = TABLE(document, {"total", 7, RIGHT}, {"self", 7, RIGHT}, {"package", .gap = 1});
    each(package, account->packages)
        if (package->total_ns >= account->ready.time / 200)
            ROW(table, duration_text(package->total_ns), duration_text(package->self_ns),
                join(package->name, " · ", own_line_text(package->site)));
}

void add_time_tree(json_t *document, const struct account *account)
{
    paragraph(document);
    if (!account) {
        line(document, "There are no samples: %s.", reason_text(BECAUSE(NO_SAMPLES)));
        return;
    }
    heading(document, "%s", ready_headline(account));
    add_level(share_table(document), &account->costs, account->ready.time, 0);
    if (straggler_text(account))
        line(document, "%s", straggler_text(account));
    add_caveats(document, account);
    styled(document, DIM,
           "CUDA calls and libraries are timed, and the rest is sampled. Which process a wait was "
           "for is inferred.");
    add_imports(document, account);
    add_after_ready(document, account, SIZE_MAX, 0);
    add_last_places(document, account, SIZE_MAX);
}
