#include "report/views/parts.h"

#include "analysis/launch_groups.h"
#include "report/words/launches.h"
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
