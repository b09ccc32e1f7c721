#include "report/words/changes.h"

#include <stdlib.h>

#include "report/words/jobs.h"
#include "report/words/launches.h"
#include "report/words/parts.h"
#include "report/words/units.h"

static const struct topic {
    const char *id, *many, *one;
    bool counts_within; // its parts are places that hold the things
} topics[] = {
    {"failures", "kinds of failure", "kind of failure"},
    {"findings", "findings", "finding"},
    {"internal_launches", "internal launches", "internal launch"},
    {"drivers_own_launches", "internal launches other than the program's memsets and copies"},
    {"template_launches", "launches of templates", "launch of a template"},
    {"application_launches", "application launches", "application launch"},
    {"graph_launches", "graph launches", "graph launch"},
    {"contexts", "contexts", "context"},
    {"modules", "modules loaded", "module loaded"},
    {"modules_not_loaded", "modules not loaded", "module not loaded"},
    {"launches_if_loaded", "launches under EAGER (inferred)", "launch under EAGER (inferred)"},
    {"device_variables", "device variables", "device variable", true},
    {"device_kernels", "kernels compiled in", "kernel compiled in", true},
    {"device_code_kib", "KiB of device code", "KiB of device code", true},
    {"device_data_kib", "KiB of device data", "KiB of device data", true},
    {"jit", "JIT compilations", "JIT compilation"},
    {"memory_mib", "MiB of GPU memory", "MiB of GPU memory"},
    {"constructors", "static constructors", "static constructor", true},
    {"libraries", "host libraries"},
    {"init_result", "cuInit's result"},
    {"trigger", "CUDA started by"},
    {"gpu", "GPU"},
    {"cuda", "the driver's CUDA version"},
    {"loading", "module loading"},
};

static struct topic topic_of(const json_t *change)
{
    const char *id = text_of(change, "topic");
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        if (same_text(topics[i].id, id))
            return topics[i];
    return (struct topic){id, id};
}

static json_t *member(const json_t *object, const char *key)
{
    return json_incref(json_object_get(object, key));
}

static const char *id_text(const char *id)
{
    return id ? part_text(part_with_id(id)) : NULL;
}

static json_t *worded_part(const json_t *change, struct topic topic)
{
    struct part part = part_with_id(text_of(change, "id"));
    const json_t *detail = json_object_get(change, "detail");
    bool is_place =
        topic.counts_within && part.kind != PART_header && part.kind != PART_inferred_header;
    const char *name = join(is_place ? "in" : NULL, " ", part_text(part)), *text = name;
    if (detail) {
        struct device_symbol variable = {.name = part.name ?: "?",
                                         .file = part.place,
                                         .line = number_of(detail, "line"),
                                         .bytes = number_of(detail, "bytes")};
        // The place is a header as it is included, so it keeps its folders.
        const char *place = variable.file && variable.line > 0
                                ? format("%s:%ld", variable.file, variable.line)
                                : variable.file;
        variable.file = NULL;
        text = join(join(zero_fill_text(&variable), ", declared at ", place), ", through ",
                    text_of(detail, "through"));
    }
    return JSON_OBJECT(
        {"id", member(change, "id")}, {"name", json_text(name)}, {"old", member(change, "old")},
        {"new", member(change, "new")},
        {"text", json_text(format("%+ld %s%s", number_of(change, "new") - number_of(change, "old"),
                                  text, detail ? " (inferred)" : ""))});
}

static const char *headers_text(const json_t *library)
{
    text_list names = {0};
    const json_t *headers = json_object_get(library, "headers");
    each_element(header, headers)
        add_once(&names, json_string_value(header));
    return join_some(&names, 3);
}

static const char *build_text(const json_t *library, const json_t *other)
{
    bool same_file = same_text(text_of(library, "file"), text_of(other, "file"));
    return text_of(library, same_file ? "build" : "file") ?: "?";
}

static const char *library_change_text(const json_t *change, const json_t *library)
{
    const char *name = text_of(library, "name") ?: "", *kind = text_of(change, "change");
    const json_t *was = json_object_get(change, "was");
    if (was)
        return format("~ %s is another build: %s → %s", name, build_text(was, library),
                      build_text(library, was));
    if (same_text(kind, "reordered"))
        return format("~ %s now loads %s", name,
                      text_of(change, "after") ? format("after %s", text_of(change, "after"))
                                               : "first");
    const char *callers =
        headers_text(library) ? format("for calls from %s", headers_text(library)) : NULL;
    return join(format("%c %s, library %ld", same_text(kind, "added") ? '+' : '-', name,
                       number_of(change, "position")),
                ": ", join(id_text(text_of(library, "how")), ", ", callers));
}

static json_t *worded_library(const json_t *change)
{
    const json_t *library = json_object_get(change, "library");
    return JSON_OBJECT({"name", json_text(text_of(library, "name"))},
                       {"change", member(change, "change")},
                       {"headers", json_text(headers_text(library))},
                       {"text", json_text(library_change_text(change, library))});
}

static const char *value_text(const json_t *change, const char *key)
{
    return number_of(change, key) != UNKNOWN ? count_text(number_of(change, key))
                                             : id_text(text_of(change, key));
}

static json_t *worded_change(const json_t *change)
{
    struct topic topic = topic_of(change);
    bool is_libraries = same_text(topic.id, "libraries");
    if (!topic.one && !is_libraries) {
        const char *old = value_text(change, "old"), *new = value_text(change, "new");
        return JSON_OBJECT(
            {"topic", json_text(topic.id)},
            {"text", json_text(format("%s: %s → %s", topic.many, old ?: "none", new ?: "none"))},
            {"old", json_text(old)}, {"new", json_text(new)}, {"parts", json_array()});
    }
    int64_t old = number_of(change, "old"), new = number_of(change, "new");
    const char *text = format("%s: %s → %s", topic.many, count_text(old), count_text(new));
    if (!is_libraries && old != UNKNOWN && new != UNKNOWN &&old != new)
        text = format("%+ld %s (%ld → %ld)", new - old,
                      labs(new - old) == 1 ? topic.one : topic.many, old, new);
    const json_t *parts = json_object_get(change, "parts");
    return JSON_OBJECT(
        {"topic", json_text(topic.id)}, {"text", json_text(text)}, {"old", json_count(old)},
        {"new", json_count(new)},
        {"parts",
         JSON_MAP(part, parts, is_libraries ? worded_library(part) : worded_part(part, topic))});
}

json_t *worded_changes(json_t *changes)
{
    json_t *worded = JSON_MAP(change, changes, worded_change(change));
    json_decref(changes);
    return worded;
}

static json_t *worded_outlier(const json_t *outlier)
{
    const json_t *group = json_object_get(outlier, "group"),
                 *pairs = json_object_get(group, "ranks");
    range_list ranks = {0};
    each_element(pair, pairs)
        *APPEND(ranks, NEW(struct range)) =
            (struct range){as_number(json_array_get(pair, 0)), as_number(json_array_get(pair, 1))};
    return JSON_OBJECT({"members", json_text(ranges_text(ranks, "rank")
                                                 ?: plural(number_of(group, "processes"), "process",
                                                           "processes"))},
                       {"changes", worded_changes(member(outlier, "changes"))});
}

static json_t *worded_condition(const json_t *condition)
{
    return json_text(format("%s: %s → %s", topic_of(condition).many, text_of(condition, "old"),
                            text_of(condition, "new")));
}

static json_t *worded_increase(const json_t *increase)
{
    const char *many = topic_of(increase).many;
    return json_text(format(
        "%s rose from %ld to %ld",
        flag_of(increase, "in_one_process") ? format("the most %s in one process", many) : many,
        number_of(increase, "old"), number_of(increase, "new")));
}

static json_t *worded_unknown(const json_t *unknown)
{
    const char *run = flag_of(unknown, "in_old_run") ? "old" : "new",
               *many = topic_of(unknown).many;
    return json_text(many ? format("the number of %s is not known for the %s run", many, run)
                          : format("the %s run's trace is incomplete", run));
}

static void put_in_words(json_t *diff, const char *key, json_t *(*worded)(const json_t *))
{
    const json_t *items = json_object_get(diff, key);
    json_object_set_new(diff, key, JSON_MAP(item, items, worded(item)));
}

json_t *worded_diff(json_t *diff)
{
    put_in_words(diff, "not_comparable", worded_condition);
    put_in_words(diff, "changes", worded_change);
    put_in_words(diff, "new_outliers", worded_outlier);
    put_in_words(diff, "old_outliers", worded_outlier);
    put_in_words(diff, "increases", worded_increase);
    put_in_words(diff, "unknown", worded_unknown);
    json_object_set_new(diff, "format", json_integer(1));
    return diff;
}
