#include "report/views/parts.h"

#include "analysis/attribution.h"
#include "analysis/launch_groups.h"
#include "binary/symbol_names.h"
#include "report/words/launches.h"
#include "report/words/parts.h"
#include "report/words/units.h"

enum { LONGEST_FULL_NAME = 48, MOST_FRAMES = 6 };

static void add_late_launches(json_t *document, int64_t count, const char *name,
                              const char *outcome)
{
    if (count)
        line(document, "  %ld × %s: %s after the window", count, name, outcome);
}

void add_kernel(json_t *document, const struct process *process, const struct kernel *kernel)
{
    const char *name = kernel->name && strlen(kernel->name) <= LONGEST_FULL_NAME
                           ? kernel->name
                           : kernel_text(kernel);
    each(group, kernel->groups) {
        const struct launch_shape *shape = &group->shape;
        int64_t threads = threads_in(shape->grid, shape->block);
        const char *text = threads == UNKNOWN ? NULL : plural(threads, "thread", "threads");
        text = join(text, ", ",
                    shape->shared_bytes > 0 ? format("%s shared", size_text(shape->shared_bytes))
                                            : NULL);
        line(document, "  %ld × %s%s: %s", group->count, name,
             geometry_text(shape->grid, shape->block),
             join(text, ", ", outcome_text(process, group)));
    }
    add_late_launches(document, kernel->late.launched, name, "launched");
    add_late_launches(document, kernel->late.failed, name, "failed");
    add_late_launches(document, kernel->late.captured, name, "captured in a graph");
}

void add_stack(json_t *document, const json_t *frames, size_t most)
{
    int64_t more = (int64_t)json_array_size(frames) - (int64_t)most;
    if (json_array_size(frames))
        add_block(
            document, "stack",
            JSON_OBJECT({"frames", JSON_MAP(frame, frames, json_text(text_of(frame, "text")))},
                        {"most", json_count((int64_t)most)},
                        {"more", more > 0
                                     ? json_text(format("and %s: --json",
                                                        plural(more, "more frame", "more frames")))
                                     : NULL}));
}

void add_finding(json_t *document, const json_t *finding, const char *holders)
{
    const char *severity = text_of(finding, "severity"), *id = text_of(finding, "id");
    enum style style = same_text(severity, "warning") ? YELLOW : PLAIN;
    json_object_set_new(paragraph(document), "tone", json_text(severity));
    add_block(document, "finding",
              JSON_OBJECT({"title", json_text(holders ? format("%s (%s)", id, holders) : id)},
                          {"text", json_text(text_of(finding, "message"))},
                          {"style", json_integer(same_text(severity, "error") ? RED : style)}));
    add_stack(document, json_object_get(finding, "stack"), MOST_FRAMES);
    if (text_of(finding, "fix"))
        line(document, "  Fix: %s", text_of(finding, "fix"));
}

json_t *add_share(json_t *table, const char *amount, int64_t part, int64_t total, const char *label)
{
    double share = (double)part / (double)(total ?: 1);
    json_t *row = ROW(table, amount, format("%.0f%%", 100 * share), label);
    json_object_set_new(row, "share", json_real(share));
    return row;
}

static void add_cause(json_t *document, const struct process *process, const struct cause *cause)
{
    enum { MOST_NAMES = 1000 };
    text_list sources = {0}, kernels = {0}, shapes = {0};
    const struct internal_launch *example = cause->first;
    each(launch, cause->launches) {
        add_once(&kernels, launch->name);
        if (launch->name && shapes.count < 2)
            add_once(&shapes, internal_name(launch));
        if (launch->variable && sources.count < MOST_NAMES)
            add_once(&sources, source_in_symbol(launch->variable->symbol)
                                   ?: image_name(launch->module->image));
        if (launch->name && !example->name_is_inferred)
            example = launch;
    }
    const char *text = cause_text(example);
    if (sources.count > 1)
        text = format("%s, one copy in each of %zu source files", text, sources.count);
    else if (sources.count)
        text = format("%s, in %s", text, FIRST(sources));
    if (example->module && example->call && example->call->class == CLASS_LAUNCH)
        text = format("%s, at the module's first use", text);
    const char *names = shapes.count == 1 ? FIRST(shapes) : join_some(&kernels, 3);
    if (cause->unnamed && names)
        names = format("%s (%ld of them unnamed)", names, cause->unnamed);
    line(document, "  %ld × %s%s", cause->count, join(names, ": ", text),
         process->is_predicted ? "" : inference_mark(example));
}

void add_causes(json_t *document, const struct process *process, size_t most, const char *option)
{
    cause_list causes = group_causes(process);
    for (size_t i = 0; i < causes.count && i < most; i++)
        add_cause(document, process, causes.items[i]);
    if (causes.count > most)
        line(document, "  and %s: %s",
             plural((int64_t)(causes.count - most), "more cause", "more causes"), option);
}
