#include "cli/render.h"
#include "cli/terminal.h"
#include "util/units.h"

enum { MOST_PARTS = 12 };

void render_changes(const json_t *changes, int indent, size_t most)
{
    each_element(change, changes)
    {
        const json_t *parts = json_object_get(change, "parts");
        styled(indent ? PLAIN : BOLD, "%*s%s", indent, "", text_of(change, "text"));
        each_element(part, parts) if (part_index < most)
            line("%*s  %s", indent, "", text_of(part, "text"));
        if (json_array_size(parts) > most)
            line("%*s  and %zu more: --json", indent, "", json_array_size(parts) - most);
    }
}

static void render_outliers(const json_t *outliers, const char *which)
{
    each_element(outlier, outliers)
    {
        paragraph();
        styled(YELLOW, "Only in the %s run, %s stood out:", which, text_of(outlier, "members"));
        render_changes(json_object_get(outlier, "changes"), 2, 2);
    }
}

static const char *pair_text(const json_t *pair, const char *(*text)(int64_t))
{
    return format("%s → %s", text(number_of(pair, "old")), text(number_of(pair, "new")));
}

static void render_times(const json_t *times)
{
    const char *text = NULL;
    each_element(time, times) text =
        join(text, ", ",
             format("%s %s", text_of(time, "phase"),
                    pair_text(json_object_get(time, "ns"), duration_text)));
    paragraph();
    if (text)
        styled(DIM, "Times, from one run each and so no sign of a regression: %s.", text);
}

void render_diff(const json_t *diff)
{
    const json_t *changes = json_object_get(diff, "changes"),
                 *conditions = json_object_get(diff, "not_comparable");
    const json_t *processes = json_object_get(diff, "processes"),
                 *launches = json_object_get(diff, "internal_launches");
    const json_t *new_outliers = json_object_get(diff, "new_outliers"),
                 *old_outliers = json_object_get(diff, "old_outliers");
    each_element(condition, conditions)
        styled(YELLOW, "Not comparable: %s", json_string_value(condition));
    if (number_of(processes, "old") != 1 || number_of(processes, "new") != 1)
        styled(DIM, "Processes: %s. Figures are for one of the largest group that behaved alike.",
               pair_text(processes, count_text));
    paragraph();
    bool differs =
        json_array_size(changes) || json_array_size(new_outliers) || json_array_size(old_outliers);
    if (!differs)
        styled(GREEN, "No differences.");
    if (number_of(launches, "old") == UNKNOWN && number_of(launches, "new") == UNKNOWN)
        styled(YELLOW, "The number of internal launches is not known for either run.");
    else if (differs &&
             !same_text(text_of(json_array_get(changes, 0), "topic"), "internal_launches"))
        styled(BOLD, "No internal launch was added or removed (%s).",
               pair_text(launches, count_text));
    render_changes(changes, 0, MOST_PARTS);
    render_outliers(new_outliers, "new");
    render_outliers(old_outliers, "old");
    render_times(json_object_get(diff, "times"));
}
