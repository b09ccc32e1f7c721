#include "analysis/launch_groups.h"

#include "binary/symbol_names.h"

// Past this, a process's new geometries go into groups that have none.
enum { MOST_GROUPS = 5000 };

void name_kernel(struct kernel *kernel, const char *symbol)
{
    kernel->symbol = symbol;
    kernel->name = without_signature(readable_name(symbol));
    kernel->short_name = short_name(kernel->name);
}

static struct launch_group *find_group(struct process *process, struct kernel *kernel,
                                       struct launch_shape shape)
{
    const int64_t key[] = {shape.grid.known, shape.grid.x,  shape.grid.y,  shape.grid.z,
                           shape.block.x,    shape.block.y, shape.block.z, shape.shared_bytes,
                           shape.result,     shape.captured};
    struct launch_group *group = find_bytes(&kernel->groups_by_shape, key, sizeof key);
    if (group || (shape.grid.known && process->launch_group_count >= MOST_GROUPS))
        return group;
    group = APPEND(kernel->groups, NEW(struct launch_group));
    group->shape = shape;
    *map_bytes(&kernel->groups_by_shape, key, sizeof key) = group;
    process->launch_group_count++;
    return group;
}

void count_launch(struct process *process, struct kernel *kernel, struct call *call)
{
    call->kernel = kernel;
    if (call->late) // the running totals have it
        return;
    call->group = find_group(process, kernel,
                             (struct launch_shape){call->grid, call->block, call->shared_bytes,
                                                   call->result, call->captured});
    if (!call->group)
        call->group =
            find_group(process, kernel,
                       (struct launch_shape){.result = call->result, .captured = call->captured});
    call->group->count++;
    if (call->result)
        kernel->all.failed++;
    else if (call->captured)
        kernel->all.captured++;
    else
        kernel->all.launched++;
}

void count_gpu_time(struct launch_group *group, int64_t ns)
{
    group->reported++;
    if (ns == UNKNOWN || group->gpu_ns > LARGEST_NUMBER)
        return;
    group->finished++;
    group->gpu_ns += ns;
}

int64_t threads_in(struct triple grid, struct triple block)
{
    const uint32_t factors[] = {grid.x, grid.y, grid.z, block.x, block.y, block.z};
    int64_t threads = 1;
    for (size_t i = 0; i < COUNT_OF(factors); i++)
        if (__builtin_mul_overflow(threads, factors[i], &threads))
            return UNKNOWN;
    return grid.known && block.known ? threads : UNKNOWN;
}
