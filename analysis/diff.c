#include "analysis/diff.h"

#include <stdlib.h>

#include "analysis/parts.h"
#include "analysis/profile.h"

static const struct total {
    const char *key;
    bool gated;
} totals[] = {
#define X(name, gated) {#name, gated},
    PROFILE_TOTALS(X)
#undef X
};

struct part_change {
    const char *id;
    int64_t old, new;
};

static const json_t *in(const json_t *object, const char *key, const char *inner)
{
    return json_object_get(json_object_get(object, key), inner);
}

static int64_t count_in(const json_t *parts, const char *name)
{
    return number_of(parts, name) == UNKNOWN ? 0 : number_of(parts, name);
}

static int largest_change_first(const void *a, const void *b)
{
    const struct part_change *first = a, *second = b;
    int order = COMPARE(labs(second->new - second->old), labs(first->new - first->old));
    order = order ?: COMPARE(second->new - second->old, first->new - first->old);
    return order ?: strverscmp(first->id, second->id);
}

static json_t *shared(const json_t *value)
{
    return json_incref((json_t *)value);
}

static json_t *part_json(const struct part_change *part, const json_t *old, const json_t *new)
{
    return JSON_OBJECT(
        {"id", json_text(part->id)}, {"old", json_count(part->old)}, {"new", json_count(part->new)},
        {"detail", shared(in(new, "details", part->id) ?: in(old, "details", part->id))});
}

// A template's instances matter only where its own count hides what changed.
static bool is_said_elsewhere(const char *id, const json_t *old, const json_t *new)
{
    struct part part = part_with_id(id);
    const char *template = part_id((struct part){PART_kernel, part.name});
    return part.kind == PART_instance &&
           count_in(in(old, "parts", "application_launches"), template) !=
               count_in(in(new, "parts", "application_launches"), template);
}

// Stripping a binary renames its modules and callers, and hides its constructors.
static bool names_are_comparable(const json_t *old, const json_t *new)
{
    return number_of(old, "symbols") == number_of(new, "symbols") ||
           number_of(old, "symbols") == UNKNOWN || number_of(new, "symbols") == UNKNOWN;
}

static json_t *diff_parts(const char *key, const json_t *old, const json_t *new)
{
    LIST(struct part_change) changes = {0};
    const json_t *before = in(old, "parts", key), *after = in(new, "parts", key);
    json_t *names = json_object(), *unused;
    const char *name;
    json_object_update(names, (json_t *)before);
    json_object_update(names, (json_t *)after);
    json_object_foreach(names, name, unused)
        if (count_in(before, name) != count_in(after, name) && !is_said_elsewhere(name, old, new))
            *APPEND(changes, NEW(struct part_change)) =
                (struct part_change){copy(name), count_in(before, name), count_in(after, name)};
    json_decref(names);
    SORT(changes, largest_change_first);
    return JSON_ARRAY(part, changes, part_json(part, old, new));
}

static void add_change(json_t *changes, const char *topic, json_t *old, json_t *new, json_t *parts)
{
    json_array_append_new(changes, JSON_OBJECT({"topic", json_text(topic)}, {"old", old},
                                               {"new", new}, {"parts", parts}));
}

static void diff_total(json_t *changes, const struct total *total, const json_t *old,
                       const json_t *new)
{
    int64_t before = as_number(in(old, "totals", total->key)),
            after = as_number(in(new, "totals", total->key));
    bool known = before != UNKNOWN && after != UNKNOWN;
    // An older baseline may lack the topic.
    if (!in(old, "totals", total->key) || !in(new, "totals", total->key) ||
        same_text(total->key, "drivers_own_launches"))
        return;
    if (!names_are_comparable(old, new) &&
        (before == after || same_text(total->key, "constructors")))
        return;
    json_t *parts = known || same_text(total->key, "internal_launches")
                        ? diff_parts(total->key, old, new)
                        : json_array();
    if ((before == after || same_text(total->key, "template_launches")) && !json_array_size(parts))
        json_decref(parts);
    else
        add_change(changes, total->key, json_count(before), json_count(after), parts);
}

static void diff_value(json_t *changes, const char *topic, const json_t *old, const json_t *new)
{
    const json_t *before = json_object_get(old, topic) ?: json_null(),
                 *after = json_object_get(new, topic) ?: json_null();
    if (!json_equal(before, after))
        add_change(changes, topic, shared(before), shared(after), json_array());
}

static struct map index_libraries(const json_t *libraries)
{
    struct map by_name = {0};
    each_element(library, libraries) {
        void **place = map_text(&by_name, text_of(library, "name") ?: "");
        *place = *place ?: library;
    }
    return by_name;
}

// `key` and `value` tell what else there is to say of that sort of change.
static void add_library_change(json_t *parts, const char *change, const json_t *library,
                               const char *key, json_t *value)
{
    json_array_append_new(parts, JSON_OBJECT({"change", json_text(change)},
                                             {"library", shared(library)}, {key, value}));
}

// Returns those that are in both, in this list's order.
static text_list list_unmatched(json_t *parts, const json_t *libraries, struct map *own,
                                struct map *others, const char *change)
{
    text_list in_both = {0};
    each_element(library, libraries) {
        const char *name = text_of(library, "name") ?: "";
        if (*map_text(own, name) != library)
            continue;
        if (*map_text(others, name))
            APPEND(in_both, name);
        else
            add_library_change(parts, change, library, "position",
                               json_count((int64_t)library_index + 1));
    }
    return in_both;
}

// Those outside the longest run that kept its order are the ones that moved.
static void list_moved(json_t *parts, const text_list *before, const text_list *after,
                       struct map *libraries)
{
    struct map old_place = {0};
    size_t count = after->count, longest = 0, *tails = pool_alloc(count * sizeof *tails),
           *previous = pool_alloc(count * sizeof *previous);
    intptr_t *place = pool_alloc(count * sizeof *place);
    bool *kept = pool_alloc(count);
    for (size_t i = 0; i < before->count; i++)
        *map_text(&old_place, before->items[i]) = (void *)i;
    for (size_t i = 0; i < count; i++) {
        size_t length = longest;
        place[i] = (intptr_t)*map_text(&old_place, after->items[i]);
        while (length && place[tails[length - 1]] > place[i])
            length--;
        previous[i] = length ? tails[length - 1] : SIZE_MAX;
        tails[length] = i;
        longest += length == longest;
    }
    for (size_t i = longest ? tails[longest - 1] : SIZE_MAX; i != SIZE_MAX; i = previous[i])
        kept[i] = true;
    for (size_t i = 0; i < count; i++)
        if (!kept[i])
            add_library_change(parts, "reordered", *map_text(libraries, after->items[i]), "after",
                               json_text(i ? after->items[i - 1] : NULL));
}

static void diff_libraries(json_t *changes, const json_t *old, const json_t *new)
{
    json_t *parts = json_array();
    struct map old_index = index_libraries(old), new_index = index_libraries(new);
    text_list after = list_unmatched(parts, new, &new_index, &old_index, "added"),
              before = list_unmatched(parts, old, &old_index, &new_index, "removed");
    each(name, after) {
        const json_t *was = *map_text(&old_index, name), *is = *map_text(&new_index, name);
        if (!same_text(text_of(was, "build"), text_of(is, "build")))
            add_library_change(parts, "replaced", is, "was", shared(was));
    }
    list_moved(parts, &before, &after, &new_index);
    if (json_array_size(parts))
        add_change(changes, "libraries", json_count((int64_t)json_array_size(old)),
                   json_count((int64_t)json_array_size(new)), parts);
    else
        json_decref(parts);
}

json_t *diff_profiles(const json_t *old, const json_t *new)
{
    json_t *changes = json_array();
    // The observer behind --names takes memory of its own.
    bool same_mode = json_equal(in(old, "conditions", "mode"), in(new, "conditions", "mode"));
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        if (same_mode || !same_text(totals[i].key, "memory_mib"))
            diff_total(changes, &totals[i], old, new);
    diff_value(changes, "init_result", old, new);
    if (names_are_comparable(old, new))
        diff_value(changes, "trigger", old, new);
    diff_libraries(changes, json_object_get(old, "libraries"), json_object_get(new, "libraries"));
    return changes;
}

static const json_t *typical(const json_t *baseline)
{
    return json_object_get(json_array_get(json_object_get(baseline, "groups"), 0), "profile");
}

// A run that made no context names no GPU, and that alone does not set it apart.
static json_t *differing_conditions(const json_t *old, const json_t *new)
{
    json_t *differing = json_array(), *before;
    const char *name;
    json_object_foreach(json_object_get(old, "conditions"), name, before) {
        const char *after = json_string_value(in(new, "conditions", name));
        if (json_is_string(before) && after && !same_text(json_string_value(before), after))
            add_change(differing, name, shared(before), json_text(after), NULL);
    }
    return differing;
}

static void add_unknown(json_t *unknown, const char *topic, bool in_old_run)
{
    json_array_append_new(unknown, JSON_OBJECT({"topic", json_text(topic)},
                                               {"in_old_run", json_boolean(in_old_run)}));
}

static void gate(json_t *increases, json_t *unknown, const json_t *old, const json_t *new)
{
    for (const struct total *total = totals; total < totals + COUNT_OF(totals); total++) {
        int64_t before = as_number(in(typical(old), "totals", total->key)),
                after = as_number(in(typical(new), "totals", total->key));
        int64_t most_before = as_number(in(old, "most", total->key)),
                most_after = as_number(in(new, "most", total->key));
        if (!total->gated || !in(old, "most", total->key) || !in(new, "most", total->key))
            continue;
        if (most_before == UNKNOWN || most_after == UNKNOWN)
            add_unknown(unknown, total->key, most_before == UNKNOWN);
        else if (after > before || most_after > most_before)
            json_array_append_new(
                increases, JSON_OBJECT({"topic", json_text(total->key)},
                                       {"old", json_count(after > before ? before : most_before)},
                                       {"new", json_count(after > before ? after : most_after)},
                                       {"in_one_process", json_boolean(after <= before)}));
    }
    if (!flag_of(old, "complete") || !flag_of(new, "complete"))
        add_unknown(unknown, NULL, !flag_of(old, "complete"));
}

// The groups of one run that behaved like none in the other.
static json_t *unmatched_groups(const json_t *baseline, const json_t *other)
{
    json_t *unmatched = json_array();
    const json_t *groups = json_object_get(baseline, "groups"),
                 *others = json_object_get(other, "groups");
    each_element(group, groups) {
        json_t *changes = diff_profiles(typical(baseline), json_object_get(group, "profile"));
        bool matched = !group_index;
        each_element(candidate, others) {
            json_t *theirs = diff_profiles(typical(other), json_object_get(candidate, "profile"));
            matched |= json_equal(theirs, changes);
            json_decref(theirs);
        }
        if (!matched)
            json_array_append_new(unmatched, JSON_OBJECT({"group", shared(group)},
                                                         {"changes", json_incref(changes)}));
        json_decref(changes);
    }
    return unmatched;
}

json_t *diff_baselines(const json_t *old, const json_t *new)
{
    json_t *increases = json_array(), *unknown = json_array();
    gate(increases, unknown, old, new);
    return JSON_OBJECT(
        {"not_comparable", differing_conditions(typical(old), typical(new))},
        {"processes", JSON_OBJECT({"old", json_count(number_of(old, "processes"))},
                                  {"new", json_count(number_of(new, "processes"))})},
        {"internal_launches",
         JSON_OBJECT(
             {"old", json_count(as_number(in(typical(old), "totals", "internal_launches")))},
             {"new", json_count(as_number(in(typical(new), "totals", "internal_launches")))})},
        {"predicted_for",
         json_text(text_of(json_object_get(typical(new), "conditions"), "architecture"))},
        {"totals_only", json_boolean(!names_are_comparable(typical(old), typical(new)))},
        {"changes", diff_profiles(typical(old), typical(new))},
        {"new_outliers", unmatched_groups(new, old)}, {"old_outliers", unmatched_groups(old, new)},
        {"increases", increases}, {"unknown", unknown});
}
