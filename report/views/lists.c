#include "report/views/lists.h"

#include "analysis/launches.h"
#include "analysis/libraries.h"
#include "analysis/modules.h"
#include "report/views/parts.h"
#include "report/words/launches.h"
#include "report/words/parts.h"
#include "report/words/units.h"

static void add_internal_launch(json_t *document, const struct internal_launch *launch,
                                size_t number)
{
    const struct call *call = launch->call;
    const char *cause = join(cause_text(launch), ", in ",
                             launch->module ? image_name(launch->module->image) : NULL);
    if (call && launch->gap->calls > 1)
        cause = format("%s, during %s", cause, call->name);
    line(document, "%4zu  %s %ld, during %s%s", number, join(internal_name(launch), " on ", "GPU"),
         launch->gap->device, during_text(launch->gap),
         call && call->api && launch->gap->calls == 1 ? format(" (%s)", call->api) : "");
    line(document, "      %s%s", cause, inference_mark(launch));
}

void add_launches(json_t *document, const struct process *process)
{
    paragraph(document);
    heading(document, "Application launches: %s",
            figure_text(application_launches(process), count_text));
    each(kernel, process->kernels)
        add_kernel(document, process, kernel);
    if (process->launches.graphs)
        line(document, "  %s, whose kernels are not counted",
             plural(process->launches.graphs, "graph launch", "graph launches"));

    paragraph(document);
    heading(document, "Internal launches: %s", figure_text(internal_launches(process), count_text));
    size_t number = 0;
    each(launch, process->internal)
        add_internal_launch(document, launch, ++number);
    int64_t folded = process->launches.internal - process->launches.not_listed - (int64_t)number;
    if (folded)
        line(document, "  and %ld more: --json", folded);
    each(gap, process->gaps)
        if (gap->unattributed)
            line(document, "  %ld unattributed ids on GPU %ld during %s; %s takes ids too",
                 gap->unattributed, gap->device, during_text(gap),
                 gap->taken_by ?: "dynamic parallelism");
    if (process->launches.not_listed)
        line(document, "  and %ld that are known only as totals", process->launches.not_listed);
    if (process->launches.doubt.id)
        line(document, "  Not exact: %s.", reason_text(process->launches.doubt));
    if (!process->launches.internal)
        return;
    paragraph(document);
    heading(document, "Internal launches by cause");
    add_causes(document, process, SIZE_MAX, NULL);
}

static json_t *add_module_table(json_t *document)
{
    return TABLE(document, {"module", 22, CUT}, {"library", 19, CUT}, {"kernels", 7, RIGHT},
                 {"variables", 9, RIGHT}, {"of size", 8, RIGHT}, {"launches", 8, RIGHT});
}

static void note_zero_fills(json_t *row, const symbol_list *variables)
{
    each(variable, *variables)
        if (takes_zero_fill_kernel(variable))
            add_note(row, zero_fill_text(variable));
}

static void add_unloaded(json_t *document, const struct process *process)
{
    struct unloaded_code unloaded = find_unloaded_code(process);
    paragraph(document);
    if (unloaded.images.count)
        heading(document, "Never loaded: %zu. Their launches are inferred.", unloaded.images.count);
    json_t *table = unloaded.images.count ? add_module_table(document) : NULL;
    each(image, unloaded.images) {
        note_zero_fills(ROW(table, image_name(image), library_name(image->library),
                            count_text(image->totals.kernels), count_text(image->totals.variables),
                            size_text(image->totals.variable_bytes),
                            count_text(zero_fill_count(image))),
                        &image->variables);
    }
    if (unloaded.uninspected.count)
        line(document, "Not searched for modules that never loaded: %s.",
             join_some(&unloaded.uninspected, SIZE_MAX));
}

void add_modules(json_t *document, const struct process *process)
{
    paragraph(document);
    heading(document, "Modules loaded: %s", figure_text(module_count(process), count_text));
    json_t *table = add_module_table(document);
    each(module, process->modules) {
        const char *library = module->image ? library_name(module->image->library) : NULL;
        note_zero_fills(ROW(table, image_name(module->image), library ?: "unknown",
                            count_text(module->kernels), count_text(module->variables),
                            size_text(module->variable_bytes),
                            count_text(module->internal_launches)),
                        &module->zero_fills);
    }
    add_unloaded(document, process);
}

static const char *counted(const char *list, int64_t count, const char *one, const char *many)
{
    return join(list, ", ", count ? plural(count, one, many) : NULL);
}

static void add_header(json_t *document, const struct process *process,
                       const struct header_cost *cost)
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
    line(document, "  %s: %s", cost->name, brings ?: "nothing");
    if (cost->evidence != DECLARED_THERE)
        styled(document, DIM, "      %s",
               join(evidence_text(cost->evidence), "; through ", join_some(&cost->through, 3)));
}

void add_headers(json_t *document, const struct process *process)
{
    struct header_costs costs = process->headers;
    paragraph(document);
    heading(document, "What headers bring to start-up");
    each(cost, costs.list)
        add_header(document, process, cost);
    if (costs.lacks_debug_information)
        line(document, "  Building with -g would give each header and line.");
    else if (!costs.list.count)
        line(document, "  Nothing that the debug information shows.");
}

void add_libraries(json_t *document, const struct process *process)
{
    paragraph(document);
    heading(document, "Host libraries in load order, with their constructors' order and own time");
    json_t *table = TABLE(document, {NULL, 3, RIGHT}, {NULL, 28, CUT, 1}, {NULL, 3, RIGHT},
                          {NULL, 7, RIGHT}, {NULL, 31, CUT, 1});
    each(library, process->program.libraries) {
        if (!is_programs_library(process, library) && library != FIRST(process->program.libraries))
            continue;
        const struct mapping *mapping = library->mapping;
        bool ran = mapping->constructor_order != UNKNOWN;
        add_note(ROW(table, count_text(load_position(process, library)), library_name(library),
                     ran ? count_text(mapping->constructor_order) : "-",
                     ran ? duration_text(mapping->constructor_ns) : "-",
                     how_loaded(process, library) ?: "unknown"),
                 library->file.path);
    }
    paragraph(document);
    each(request, process->requests)
        if (request->error)
            line(document, "A dlopen in %s failed: %s",
                 library_name(request->caller) ?: "unknown code", request->error);
}
