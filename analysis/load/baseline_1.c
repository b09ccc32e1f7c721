#include "analysis/load/baseline_1.h"

#include <stdlib.h>

#include "analysis/parts.h"

// What follows `marker` in the text, which is then cut short there; or NULL.
static char *cut_at(char *text, const char *marker)
{
    char *found = strstr(text, marker);
    if (!found)
        return NULL;
    *found = '\0';
    return found + strlen(marker);
}

static char *after(char *text, const char *prefix)
{
    return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static struct part fixed_part(const char *text)
{
    static const struct {
        const char *words;
        struct part part;
    } parts[] = {
        {"the program's memsets and copies", {PART_transfers}},
        {"unexplained", {PART_unexplained}},
        {"after the window", {PART_late}},
        {"(unnamed kernel)", {PART_unnamed_kernel}},
        {"a module made at run time", {PART_made_at_run_time}},
        {"an unnamed module", {PART_unnamed_module}},
        {"an unknown module", {PART_unknown_module}},
        {"thread stacks", {PART_memory, "thread_stacks"}},
        {"the driver's other allocations", {PART_memory, "other_allocations"}},
        {"limits that the program set", {PART_memory, "limits"}},
        {"larger stacks for a kernel", {PART_memory, "larger_stacks"}},
        {"modules and their variables", {PART_memory, "modules"}},
        {"LD_PRELOAD", {PART_preload}},
        {"dlopen", {PART_dlopen}},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (same_text(parts[i].words, text))
            return parts[i].part;
    return (struct part){PART_other};
}

static struct part call_part(char *text)
{
    enum part_kind kind = cut_at(text, ", in a constructor") ? PART_call_in_constructor : PART_call;
    const char *place = cut_at(text, " in ");
    return (struct part){kind, text, same_text(place, "the program") ? IN_THE_PROGRAM : place};
}

static struct part part_in(const char *total, const char *words)
{
    char *text = copy(words), *rest;
    if (same_text(total, "contexts"))
        return call_part(text);
    if ((rest = after(text, "from ")))
        return (struct part){cut_at(rest, " (inferred)") ? PART_inferred_header : PART_header,
                             rest};
    if ((rest = after(text, "needed by ")))
        return (struct part){PART_needed, NULL, rest};
    text = after(text, "in ") ?: text;
    const char *place = cut_at(text, " in ");
    struct part part = fixed_part(text);
    if ((rest = after(text, "zero-fill of ")))
        part = (struct part){PART_zero_fill, rest};
    else if ((rest = after(text, "the module with ")))
        part = (struct part){PART_module_with, rest};
    else if (part.kind == PART_other)
        part =
            (struct part){same_text(total, "application_launches") ? PART_kernel : PART_file, text};
    part.place = place;
    return part;
}

// "zero-fill of `table` (12 KiB), declared at counting.cu:6, through all.hpp"
static json_t *detail_in(const char *words)
{
    static const char units[] = "BKMGT";
    char *text = copy(words ?: ""), *unit = NULL;
    const char *through = cut_at(text, ", through "), *place = cut_at(text, ", declared at "),
               *size = cut_at(text, "` (");
    const char *colon = place ? strrchr(place, ':') : NULL;
    double bytes = size ? strtod(size, &unit) : -1;
    for (const char *known = unit && unit[0] && unit[1] ? strchr(units, unit[1]) : NULL;
         known && known > units; known--)
        bytes *= 1024;
    return JSON_OBJECT({"bytes", json_count(bytes >= 0 && bytes < 1e15 ? (int64_t)bytes : UNKNOWN)},
                       {"line", json_count(colon ? strtol(colon + 1, NULL, 10) : UNKNOWN)},
                       {"through", through ? json_text(through) : NULL});
}

static json_t *with_ids(const char *total, json_t *by_words)
{
    json_t *by_id = json_object(), *value;
    const char *words;
    json_object_foreach(by_words, words, value)
        json_object_set_new(by_id, part_id(part_in(total, words)),
                            total ? json_incref(value) : detail_in(json_string_value(value)));
    return by_id;
}

static json_t *conditions_in(const json_t *old)
{
    char *driver = copy(text_of(old, "driver")), *cuda = driver ? after(driver, "for CUDA ") : NULL;
    return JSON_OBJECT(
        {"gpu", json_text(text_of(old, "GPU"))}, {"driver", json_text(cuda ? NULL : driver)},
        {"cuda", json_text(cuda)}, {"loading", json_text(text_of(old, "module loading"))},
        {"window", json_text(text_of(old, "window"))}, {"mode", json_text(text_of(old, "mode"))});
}

static void migrate_profile(json_t *profile)
{
    const json_t *libraries = json_object_get(profile, "libraries");
    json_t *parts = json_object(), *by_words;
    const char *total;
    json_object_foreach(json_object_get(profile, "parts"), total, by_words)
        json_object_set_new(parts, total, with_ids(total, by_words));
    json_object_set_new(profile, "parts", parts);
    json_object_set_new(profile, "details", with_ids(NULL, json_object_get(profile, "details")));
    json_object_set_new(profile, "conditions",
                        conditions_in(json_object_get(profile, "conditions")));
    if (text_of(profile, "trigger"))
        json_object_set_new(profile, "trigger",
                            json_text(part_id(call_part(copy(text_of(profile, "trigger"))))));
    each_element(library, libraries) {
        if (text_of(library, "how"))
            json_object_set_new(library, "how",
                                json_text(part_id(part_in(NULL, text_of(library, "how")))));
        if (text_of(library, "headers"))
            json_object_set_new(library, "headers", json_pack("[s]", text_of(library, "headers")));
    }
}

// "2 processes", or "ranks 0-3, 5"
static void migrate_members(json_t *group)
{
    char *text = copy(text_of(group, "members") ?: "");
    json_t *ranks = member_or_new(group, "ranks", json_array());
    if (!starts_with(text, "rank")) {
        json_object_set_new(group, "processes", json_count(strtol(text, NULL, 10)));
        return;
    }
    for (text += strcspn(text, " "); text[0] == ' ' && text[1] >= '0' && text[1] <= '9';
         text += *text == ',') {
        json_int_t first = strtol(text, &text, 10),
                   last = *text == '-' ? strtol(text + 1, &text, 10) : first;
        json_array_append_new(ranks, json_pack("[II]", first, last));
    }
}

static int64_t add_drivers_own_launches(const json_t *profile)
{
    json_t *totals = json_object_get(profile, "totals");
    int64_t all = number_of(totals, "internal_launches");
    int64_t transfers =
        number_of(json_object_get(json_object_get(profile, "parts"), "internal_launches"),
                  part_id((struct part){PART_transfers}));
    int64_t own = all > 0 && transfers > 0 ? all - transfers : all;
    json_object_set_new(totals, "drivers_own_launches", json_count(own));
    return own;
}

void migrate_baseline(json_t *baseline)
{
    int64_t most = UNKNOWN;
    const json_t *groups = json_object_get(baseline, "groups");
    each_element(group, groups) {
        if (!json_is_object(group))
            continue;
        migrate_members(group);
        migrate_profile(json_object_get(group, "profile"));
        int64_t own = add_drivers_own_launches(json_object_get(group, "profile"));
        most = own > most ? own : most;
    }
    json_t *maxima = json_object_get(baseline, "most");
    json_object_set_new(
        maxima, "drivers_own_launches",
        json_count(number_of(maxima, "internal_launches") == UNKNOWN ? UNKNOWN : most));
}
