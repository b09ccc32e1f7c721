// The --launches, --modules and --libraries views.
#include "analysis/attribution.h"
#include "analysis/headers.h"
#include "analysis/launches.h"
#include "analysis/libraries.h"
#include "analysis/modules.h"
#include "analysis/stacks.h"
#include "cli/render.h"
#include "cli/terminal.h"
#include "util/units.h"

static void render_internal_launch(struct process *process, const struct internal_launch *launch,
                                   size_t number)
{
    const struct call *call = launch->call;
    const char *cause =
        join(cause_text(launch), ", in ", launch->module ? module_name(launch->module) : NULL);
    if (call && launch->gap.calls > 1)
        cause = format("%s, during %s", cause, call->name);
    line("%4zu  %s %ld, during %s%s", number, join(internal_name(process, launch), " on ", "GPU"),
         launch->gap.device, during_text(process, &launch->gap),
         call && call->api && launch->gap.calls == 1 ? format(" (%s)", call->api) : "");
    line("      %s%s", cause, launch->variable || launch->transfer ? " (inferred)" : "");
}

void render_launches(struct process *process)
{
    paragraph();
    styled(BOLD, "Application launches: %ld", process->launches.application);
    each(kernel, process->kernels)
        render_kernel(kernel);
    if (process->launches.graphs)
        line("  %s, whose kernels are not counted",
             plural(process->launches.graphs, "graph launch", "graph launches"));

    paragraph();
    styled(BOLD, "Internal launches: %s", internal_count_text(process));
    size_t number = 0;
    each(launch, process->internal)
        render_internal_launch(process, launch, ++number);
    each(gap, process->gaps) {
        if (gap->because)
            line("  %ld unattributed ids on GPU %ld during %s; %s takes ids too", gap->count,
                 gap->device, during_text(process, gap), gap->because);
        else
            line("  %ld on GPU %ld during %s", gap->count, gap->device, during_text(process, gap));
    }
    if (process->launches.inexact)
        line("  Not exact: %s.", process->launches.inexact);
}

static void module_row(const char *name, const char *library, const char *kernels,
                       const char *variables, const char *bytes, const char *launches)
{
    line("  %s %s %s %s %s %s", left(shortened(name, 22), 22),
         left(shortened(library ?: "unknown", 19), 19), right(kernels, 7), right(variables, 9),
         right(bytes, 8), right(launches, 8));
}

static void render_zero_fills(const symbol_list *variables)
{
    each(variable, *variables)
        if (takes_zero_fill_kernel(variable))
            styled(DIM, "      %s", zero_fill_text(variable));
}

static void render_unloaded(const struct process *process)
{
    struct unloaded_code unloaded = find_unloaded_code(process);
    paragraph();
    if (unloaded.images.count)
        styled(BOLD, "Never loaded: %zu. Their launches are inferred.", unloaded.images.count);
    each(image, unloaded.images) {
        int64_t bytes = 0;
        each(variable, image->variables)
            bytes += variable->bytes;
        module_row(image_name(image), library_name(image->library),
                   count_text((int64_t)image->kernels.count),
                   count_text((int64_t)image->variables.count), size_text(bytes),
                   count_text(zero_fill_count(image)));
        render_zero_fills(&image->variables);
    }
    if (unloaded.uninspected.count)
        line("Too large to search for modules that never loaded: %s.",
             join_some(&unloaded.uninspected, SIZE_MAX));
}

void render_modules(const struct process *process)
{
    paragraph();
    styled(BOLD, "Modules loaded%s: %s", process->window_end == UNKNOWN ? "" : " in the window",
           count_text(modules_are_known(process) ? (int64_t)process->modules.count : UNKNOWN));
    module_row("module", "library", "kernels", "variables", "of size", "launches");
    each(module, process->modules) {
        module_row(module_name(module), module->image ? library_name(module->image->library) : NULL,
                   count_text(module->kernels), count_text(module->variables),
                   size_text(module->variable_bytes), count_text(module->internal_launches));
        render_zero_fills(&module->zero_fills);
    }
    render_unloaded(process);
}

static const char *counted(const char *list, int64_t count, const char *one, const char *many)
{
    return join(list, ", ", count ? plural(count, one, many) : NULL);
}

static void render_header(const struct process *process, const struct header_cost *cost)
{
    const char *brings =
        counted(NULL, cost->launches, "internal launch (inferred)", "internal launches (inferred)");
    brings = counted(brings, cost->launches_if_loaded, "launch if loaded (inferred)",
                     "launches if loaded (inferred)");
    brings = join(counted(brings, cost->variables, "device variable", "device variables"), " of ",
                  cost->variables ? size_text(cost->variable_bytes) : NULL);
    brings = counted(counted(brings, cost->kernels, "kernel", "kernels"), cost->constructors,
                     "static constructor", "static constructors");
    each(library, cost->libraries)
        brings = join(
            brings, ", ",
            format("%s (library %ld)", library_name(library), load_position(process, library)));
    line("  %s: %s", cost->name, brings ?: "nothing");
    if (cost->evidence != DECLARED_THERE)
        styled(DIM, "      %s",
               join(evidence_text(cost->evidence), "; through ", join_some(&cost->through, 3)));
}

void render_headers(const struct process *process)
{
    struct header_costs costs = find_header_costs(process);
    paragraph();
    styled(BOLD, "What headers bring to start-up");
    each(cost, costs.list)
        render_header(process, cost);
    if (costs.lacks_debug_information)
        line("  Building with -g would give each header and line.");
    else if (!costs.list.count)
        line("  Nothing that the debug information shows.");
}

void render_libraries(const struct process *process)
{
    paragraph();
    styled(BOLD, "Host libraries in load order, with their constructors' order and own time");
    each(library, process->libraries) {
        if (!is_programs_library(process, library) && library != FIRST(process->libraries))
            continue;
        bool ran = library->constructor_order != UNKNOWN;
        line("%4ld  %s %s %s  %s", load_position(process, library),
             left(shortened(library_name(library), 28), 28),
             right(ran ? count_text(library->constructor_order) : "-", 3),
             right(ran ? duration_text(library->constructor_ns) : "-", 7),
             shortened(how_loaded(process, library) ?: "unknown", 32));
        styled(DIM, "      %s", library->file.path);
    }
    paragraph();
    each(request, process->requests)
        if (request->error)
            line("A dlopen in %s failed: %s", library_name(request->caller) ?: "unknown code",
                 request->error);
}
