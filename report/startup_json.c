#include "report/startup_json.h"

#include "findings/detectors.h"
#include "report/findings_json.h"
#include "report/startup_groups.h"
#include "report/words/startup.h"
#include "report/words/units.h"

json_t *sampled_stack_json(const struct place *place)
{
    json_t *frames = json_array();
    for (; place; place = place->caller)
        if (!place->module)
            json_array_append_new(frames, frame_json(&place->frame));
    return frames;
}

static json_t *activity_json(const struct activity *activity, const struct tree_process *process,
                             int64_t ns)
{
    return JSON_OBJECT(
        {"kind", json_text(kind_of_activity(activity->kind))},
        {"name", json_text(activity_name(activity) ?: activity_verb(activity->kind))},
        {"site", json_text(own_line_text(activity->site))},
        {"pid", json_count(process ? process->pid : UNKNOWN)},
        {"rank", json_count(process ? process->rank : UNKNOWN)}, {"ms", json_milliseconds(ns)},
        {"text", json_text(activity_text(activity))});
}

static json_t *part_json(const struct cost_group *part)
{
    const struct cost *cost = &part->sum;
    json_t *json = activity_json(&cost->activity, cost->process, cost->ns);
    if (cost->activity.bytes)
        json_object_set_new(json, "bytes", json_count(cost->activity.bytes));
    if (cost->activity.kind == DOING_COMPILE && cost->count) {
        json_object_set_new(json, "count", json_count(cost->count));
        json_object_set_new(json, "count_is",
                            json_text(cost->count_is_sampled ? "at least" : "exact"));
    }
    return json;
}

static const char *by_part(const struct cost *cost)
{
    return format("%p %s\n%s", (const void *)cost->process, by_line(cost), by_activity(cost));
}

static json_t *parts_json(const cost_list *costs)
{
    cost_groups parts = group_costs(costs, by_part);
    return JSON_ARRAY(part, parts, part_json(part));
}

static json_t *import_json(const struct package_cost *package)
{
    return JSON_OBJECT({"name", json_text(package->name)},
                       {"site", json_text(own_line_text(package->site))},
                       {"total_ms", json_milliseconds(package->total_ns)},
                       {"self_ms", json_milliseconds(package->self_ns)});
}

static json_t *last_place_json(const struct last_place *last)
{
    json_t *json = activity_json(&last->activity, last->process, last->ns);
    json_object_set_new(json, "stack", sampled_stack_json(last->sample->place));
    return json;
}

static json_t *process_json(const struct tree_process *process)
{
    return JSON_OBJECT({"pid", json_count(process->pid)},
                       {"parent", json_count(process->parent ? process->parent->pid : UNKNOWN)},
                       {"host", json_text(process->host)}, {"rank", json_count(process->rank)},
                       {"label", json_text(command_label(process))},
                       {"start_ms", json_milliseconds(process->start)},
                       {"end_ms", json_milliseconds(process->end)});
}

json_t *startup_json(const struct account *account)
{
    if (!account)
        return json_null();
    text_list caveats = account_caveats(account);
    return JSON_OBJECT(
        {"ready", json_text(ready_text(account))},
        {"reached", json_boolean(account->ready.how != NEVER_READY)},
        {"ms", json_milliseconds(account->ready.time)}, {"parts", parts_json(&account->costs)},
        {"after_ready", parts_json(&account->after_ready)},
        {"imports", JSON_ARRAY(package, account->packages, import_json(package))},
        {"straggler", account->straggler.costs.count
                          ? JSON_OBJECT({"rank", json_count(account->straggler.rank)},
                                        {"ms", json_milliseconds(account->straggler.ns)},
                                        {"parts", parts_json(&account->straggler.costs)})
                          : json_null()},
        {"last_seen", JSON_ARRAY(last, account->last_places, last_place_json(last))},
        {"processes", JSON_ARRAY(process, account->tree->processes, process_json(process))},
        {"caveats", texts_json(&caveats)});
}

json_t *startup_findings_json(const struct account *account)
{
    finding_list findings = find_startup_findings(account);
    return JSON_ARRAY(finding, findings, finding_json(NULL, finding, UNKNOWN, UNKNOWN));
}
