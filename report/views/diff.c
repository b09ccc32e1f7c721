#include "report/views/diff.h"

#include "report/words/units.h"

enum { MOST_PARTS = 12 };

// "+1", if that and its name are all that a part has to say; else NULL.
static const char *bare_change(const json_t *part)
{
    const char *change = format("%+ld", number_of(part, "new") - number_of(part, "old"));
    return part && same_text(text_of(part, "text"), join(change, " ", text_of(part, "name")))
               ? change
               : NULL;
}

// One line for the next part, or for a row of parts that changed by the same amount.
static const char *take_parts(const json_t *parts, size_t *next)
{
    const json_t *first = json_array_get(parts, *next);
    text_list names = {0};
    do
        APPEND(names, text_of(json_array_get(parts, (*next)++), "name"));
    while (bare_change(first) &&
           same_text(bare_change(first), bare_change(json_array_get(parts, *next))));
    return names.count == 1
               ? text_of(first, "text")
               : format("%s each: %s", bare_change(first), join_some(&names, MOST_PARTS));
}

static void add_parts(json_t *document, const json_t *change, const char *indent, size_t most)
{
    const json_t *parts = json_object_get(change, "parts");
    size_t next = 0;
    for (size_t lines = 0; next < json_array_size(parts) && lines < most; lines++)
        line(document, "%s%s", indent, take_parts(parts, &next));
    if (next < json_array_size(parts))
        line(document, "%sand %zu more: --json", indent, json_array_size(parts) - next);
}

void add_changes(json_t *document, const json_t *changes, size_t most)
{
    each_element(change, changes) {
        line(document, "  %s", text_of(change, "text"));
        add_parts(document, change, "    ", most);
    }
}

static void add_main_change(json_t *document, const json_t *change)
{
    int64_t old = number_of(change, "old"), new = number_of(change, "new");
    const char *tone = new > old ? "warning" : "good";
    json_object_update_new(
        paragraph(document),
        JSON_OBJECT(
            {"joined", json_true()},
            {"tone", json_text(old == UNKNOWN || new == UNKNOWN || old == new ? "note" : tone)}));
    heading(document, "%s", text_of(change, "text"));
    add_parts(document, change, "  ", MOST_PARTS);
}

static void add_outliers(json_t *document, const json_t *outliers, const char *which)
{
    each_element(outlier, outliers) {
        paragraph(document);
        styled(document, YELLOW, "Only in the %s run, %s stood out:", which,
               text_of(outlier, "members"));
        add_changes(document, json_object_get(outlier, "changes"), 2);
    }
}

static const char *pair_text(const json_t *pair, const char *(*text)(int64_t))
{
    return format("%s → %s", text(number_of(pair, "old")), text(number_of(pair, "new")));
}

static void add_times(json_t *document, const json_t *times)
{
    const char *text = NULL;
    each_element(time, times)
        text = join(text, ", ",
                    format("%s %s", text_of(time, "phase"),
                           pair_text(json_object_get(time, "ns"), duration_text)));
    paragraph(document);
    if (text)
        styled(document, DIM, "Times, from one run each and so no sign of a regression: %s.", text);
}

static bool comes_first(const json_t *change)
{
    return same_text(text_of(change, "topic"), "failures") ||
           same_text(text_of(change, "topic"), "findings");
}

void add_diff(json_t *document, const json_t *diff)
{
    const json_t *changes = json_object_get(diff, "changes"),
                 *conditions = json_object_get(diff, "not_comparable");
    const json_t *processes = json_object_get(diff, "processes"),
                 *launches = json_object_get(diff, "internal_launches");
    const json_t *new_outliers = json_object_get(diff, "new_outliers"),
                 *old_outliers = json_object_get(diff, "old_outliers");
    const json_t *unknown = json_object_get(diff, "unknown");
    add_block(document, "tiles",
              JSON_OBJECT({"tiles", json_pack("[[os]]", json_text(pair_text(launches, count_text)),
                                              "internal launches")}));
    if (text_of(diff, "predicted_for"))
        styled(document, DIM, "Predicted from the files, for %s under eager loading.",
               text_of(diff, "predicted_for"));
    each_element(condition, conditions)
        styled(document, YELLOW, "Not comparable: %s", json_string_value(condition));
    if (number_of(processes, "old") != 1 || number_of(processes, "new") != 1)
        styled(document, DIM,
               "Processes: %s. Figures are for one of the largest group that behaved alike.",
               pair_text(processes, count_text));
    paragraph(document);
    bool differs =
        json_array_size(changes) || json_array_size(new_outliers) || json_array_size(old_outliers);
    if (!differs)
        styled(document, GREEN,
               json_array_size(unknown) ? "No differences in what is known." : "No differences.");
    size_t next = 0;
    for (; comes_first(json_array_get(changes, next)); next++)
        add_main_change(document, json_array_get(changes, next));
    json_object_set_new(paragraph(document), "joined", json_true());
    if (number_of(launches, "old") == UNKNOWN && number_of(launches, "new") == UNKNOWN)
        styled(document, YELLOW, "The number of internal launches is not known for either run.");
    else if (differs &&
             !same_text(text_of(json_array_get(changes, next), "topic"), "internal_launches"))
        heading(document, "No internal launch was added or removed (%s).",
                pair_text(launches, count_text));
    for (; next < json_array_size(changes); next++)
        add_main_change(document, json_array_get(changes, next));
    add_outliers(document, new_outliers, "new");
    add_outliers(document, old_outliers, "old");
    paragraph(document);
    if (flag_of(diff, "totals_only"))
        styled(document, DIM,
               "One build has fewer symbols than the other, so only totals are compared.");
    each_element(gap, unknown)
        styled(document, DIM, "Cannot tell: %s.", json_string_value(gap));
    add_times(document, json_object_get(diff, "times"));
}
