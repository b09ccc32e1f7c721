#include "analysis/analyse.h"

#include "analysis/attribution.h"
#include "analysis/failures.h"
#include "analysis/launches.h"
#include "analysis/libraries.h"
#include "analysis/modules.h"
#include "analysis/owners.h"
#include "analysis/stacks.h"

// The one pass over the binaries. It asks all that any report needs, so the run's folder then holds
// every answer.
static void resolve(struct process *process, bool reads_all_code)
{
    bool uses_cuda = looked_for_cuda(process);
    each(stack, process->stacks)
        resolve_stack(&process->program, stack);
    each(library, process->program.libraries) {
        const struct load_request *batch = library->mapping->batch;
        if (!library->own && (uses_cuda || (batch && batch->deepbind)))
            inspect_library(&process->program, library,
                            reads_all_code || !is_installed_library(library) ? SUMMARISE_LARGE
                                                                             : SKIP_LARGE);
    }
    tie_modules_to_images(process);
    if (looked_for_cuda(process))
        process->headers = find_header_costs(&process->program);
}

static int costliest_first(const void *a, const void *b)
{
    const struct header_cost *first = b, *second = a;
    int order = COMPARE(first->launches + first->launches_if_loaded,
                        second->launches + second->launches_if_loaded);
    order = order ?: COMPARE(first->libraries.count, second->libraries.count);
    return order ?: COMPARE(first->variable_bytes, second->variable_bytes);
}

void charge_launches_to_headers(struct process *process)
{
    const struct program *program = &process->program;
    each(launch, process->internal)
        if (launch->variable)
            cost_of_symbol(program, &process->headers, launch->module->image, launch->variable)
                ->launches++;
    struct unloaded_code unloaded = find_unloaded_code(process);
    each(image, unloaded.images)
        each(variable, image->variables)
            if (takes_zero_fill_kernel(variable))
                cost_of_symbol(program, &process->headers, image, variable)->launches_if_loaded++;
    SORT(process->headers.list, costliest_first);
}

struct process *analyse_trace(const char *path, const struct load_options *options,
                              const char **problem)
{
    struct process *process = load_trace(path, options, problem);
    if (!process)
        return NULL;
    relate_libraries(process);
    resolve(process, options->reads_all_code);
    find_owners(process);
    list_failures(process);
    explain_remaining_gaps(process, &options->visitor);
    total_launches(process);
    charge_launches_to_headers(process);
    return process;
}
