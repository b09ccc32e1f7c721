#include "report/words/launches.h"

#include "binary/symbol_names.h"
#include "report/words/memory.h"
#include "report/words/process.h"
#include "report/words/stacks.h"
#include "report/words/units.h"

const char *kernel_text(const struct kernel *kernel)
{
    return kernel->short_name ?: "(unnamed kernel)";
}

const char *geometry_text(struct triple grid, struct triple block)
{
    return grid.known ? format("<<<(%u,%u,%u),(%u,%u,%u)>>>", grid.x, grid.y, grid.z, block.x,
                               block.y, block.z)
                      : "";
}

const char *outcome_text(const struct process *process, const struct launch_group *group)
{
    if (group->shape.result)
        return failure_text(group->shape.result);
    if (group->shape.captured)
        return "captured in a graph";
    bool was_queued =
        group->reported || process->coverage[EVIDENCE_GPU_TIMES].why.id == REASON_KERNELS_QUEUED;
    if (!group->finished)
        return was_queued ? "not seen to finish" : "launched; GPU time unknown";
    const char *text =
        format("ran for %s%s", duration_text(group->gpu_ns), group->finished > 1 ? " in all" : "");
    return group->finished >= group->count
               ? text
               : format("%s; %ld not seen to finish", text, group->count - group->finished);
}

const char *internal_name(const struct internal_launch *launch)
{
    return launch->name ? format("%s%s", launch->name, geometry_text(launch->grid, launch->block))
                        : NULL;
}

const char *inference_mark(const struct internal_launch *launch)
{
    if (launch->name_is_inferred)
        return " (name and cause inferred)";
    return launch->variable || launch->transfer ? " (inferred)" : "";
}

const char *zero_fill_text(const struct device_symbol *variable)
{
    return join(format("zero-fill of `%s` (%s)", variable->name, size_text(variable->bytes)),
                ", declared at ", place_text(variable->file, variable->line));
}

const char *transfer_text(enum transfer transfer)
{
    static const char *const texts[] = {NULL, "memset", "copy on the GPU",
                                        "memset or copy on the GPU"};
    return texts[transfer];
}

const char *cause_text(const struct internal_launch *launch)
{
    if (launch->variable)
        return zero_fill_text(launch->variable);
    if (!launch->transfer)
        return launch->late ? "after the window, counted but not traced to a cause" : "unexplained";
    struct owner owner = owner_of(launch->site);
    const char *what = transfer_text(launch->transfer);
    const char *text =
        owner.name ? format("a %s by %s", what, owner.name) : format("the program's own %s", what);
    return join(join(text, " at ", line_text(owner)), ", ",
                launch->name ? NULL : "run as a kernel");
}

const char *during_text(const struct gap *gap)
{
    if (gap->late)
        return "calls after the window";
    if (!gap->first_name || !gap->last_name)
        return gap->calls > 0 ? "an unrecorded call" : "a call that is not intercepted";
    return gap->first_call == gap->last_call ? gap->first_name
                                             : format("%s … %s", gap->first_name, gap->last_name);
}

const char *declared_kernel_text(const struct device_symbol *kernel)
{
    const char *name = short_name(kernel->name);
    return kernel->file ? format("%s (%s)", name, place_text(kernel->file, kernel->line)) : name;
}
