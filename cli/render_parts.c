// Pieces that several reports show.
#include "analysis/launches.h"
#include "analysis/stacks.h"
#include "cli/render.h"
#include "cli/terminal.h"
#include "symbols/names.h"
#include "util/units.h"

void render_kernel(const struct kernel *kernel)
{
    const char *name = kernel_name(kernel);
    name = strlen(name) > 48 ? short_name(name) : name;
    launch_group_list groups = group_launches(kernel);
    each(group, groups) {
        int64_t threads = threads_of(group->first);
        line("  %ld × %s%s: %s%s", group->count, name,
             geometry_text(group->first->grid, group->first->block),
             threads == UNKNOWN ? "" : format("%s, ", plural(threads, "thread", "threads")),
             join(group->first->shared_bytes > 0
                      ? format("%s shared", size_text(group->first->shared_bytes))
                      : NULL,
                  ", ", outcome_text(group)));
    }
    static const char *const outcomes[] = {"launched", "failed", "captured in a graph"};
    for (size_t i = 0; i < COUNT_OF(outcomes); i++)
        if (kernel->late[i])
            line("  %ld × %s: %s after the window", kernel->late[i], name, outcomes[i]);
}

void render_stack(const struct process *process, struct stack *stack, size_t most)
{
    frame_list frames = shown_frames(process, stack);
    for (size_t i = 0; i < frames.count && i < most; i++)
        styled(DIM, "    at %s", frame_text(frames.items[i]));
    if (frames.count > most)
        styled(DIM, "    and %s: --json",
               plural((int64_t)(frames.count - most), "more frame", "more frames"));
}

void render_finding(const struct process *process, const struct finding *finding)
{
    paragraph();
    styled(same_text(finding->severity, "error")     ? RED
           : same_text(finding->severity, "warning") ? YELLOW
                                                     : PLAIN,
           "! %s: %s", finding->id, finding->message);
    if (finding->stack)
        render_stack(process, finding->stack, 6);
    if (finding->fix)
        line("  Fix: %s", finding->fix);
}
