#include "report/views/inspection.h"

#include "analysis/code_sizes.h"
#include "analysis/launches.h"
#include "analysis/modules.h"
#include "analysis/prediction.h"
#include "binary/symbol_names.h"
#include "findings/detectors.h"
#include "report/document.h"
#include "report/findings_json.h"
#include "report/views/parts.h"
#include "report/words/process.h"
#include "report/words/stacks.h"
#include "report/words/units.h"

static void add_rest(json_t *document, size_t count, size_t most)
{
    if (count > most)
        styled(document, DIM, "  and %zu more: --all", count - most);
}

static void add_modules(json_t *document, const struct process *process)
{
    int64_t unrunnable = 0, unregistered = 0;
    each(image, process->images) {
        unrunnable += lacks_code_for_gpu(&process->program, image);
        unregistered += image->unregistered;
    }
    const char *text =
        format("%s would load", counted_figure(module_count(process), "module", "modules"));
    text = join(text, ", ",
                process->jits.count ? format("%zu of them compiled from PTX", process->jits.count)
                                    : NULL);
    heading(document, "%s",
            join(text, "; ", unrunnable ? format("%ld could not run", unrunnable) : NULL));
    if (unregistered)
        line(document, "  %ld more would load only if the program or its library asks",
             unregistered);
}

static const char *code_text(const struct code_size *size)
{
    if (!size->has_unknown_code)
        return size_text(size->code_bytes);
    return size->code_bytes ? format("≥%s", size_text(size->code_bytes)) : "PTX";
}

static void add_sizes(json_t *document, const char *title, const code_size_list *sizes, size_t most)
{
    if (!sizes->count)
        return;
    bool has_modules = FIRST(*sizes)->library;
    paragraph(document);
    json_t *table = TABLE(document, {title, 32, CUT}, {has_modules ? "modules" : "", 7, RIGHT},
                          {"kernels", 7, RIGHT}, {"code", 8, RIGHT}, {"data", 8, RIGHT},
                          {has_modules ? "in file" : "", 8, RIGHT});
    for (size_t i = 0; i < sizes->count && i < most; i++) {
        const struct code_size *size = sizes->items[i];
        const char *name = size->name ?: format("unknown, in %s", library_name(size->library));
        ROW(table, has_modules ? file_name(name) : name,
            has_modules ? count_text(size->modules) : NULL, count_text(size->kernels),
            code_text(size), size_text(size->data_bytes),
            has_modules ? size_text(size->stored_bytes) : NULL);
    }
    add_rest(document, sizes->count, most);
}

static bool names_a_source(const code_size_list *sources)
{
    each(size, *sources)
        if (size->name)
            return true;
    return false;
}

static void add_code(json_t *document, const struct process *process, size_t most)
{
    struct code_sizes sizes = measure_code(&process->program);
    text_list targets = {0};
    each(target, sizes.targets)
        APPEND(targets, format("%s %s", target->target, size_text(target->bytes)));
    add_sizes(document, "library", &sizes.libraries, most);
    if (names_a_source(&sizes.sources))
        add_sizes(document, "source file", &sizes.sources, most);
    add_sizes(document, "header", &sizes.headers, most);
    paragraph(document);
    if (targets.count)
        line(document, "Unpacked, by target: %s.", join_some(&targets, SIZE_MAX));
    if (sizes.relocatable_bytes)
        line(document, "Linking with -rdc has left %s of relocatable code too.",
             size_text(sizes.relocatable_bytes));
}

static void add_duplicates(json_t *document, const struct process *process, size_t most)
{
    duplicate_list duplicates = find_duplicates(&process->program, true);
    int64_t spare = 0;
    each(duplicate, duplicates)
        spare += spare < LARGEST_NUMBER ? spare_bytes(duplicate) : 0;
    if (!duplicates.count)
        return;
    paragraph(document);
    heading(document, "Duplicated: %s in all copies but the first", size_text(spare));
    for (size_t i = 0; i < duplicates.count && i < most; i++) {
        const struct duplicate *duplicate = duplicates.items[i];
        const struct device_symbol *symbol = duplicate->symbol;
        line(document, "  %ld × %s: %s %s (%s)", duplicate->copies, size_text(symbol->bytes),
             duplicate->is_kernel ? "kernel" : "variable", short_name(symbol->name),
             place_text(symbol->file, symbol->line) ?: library_name(duplicate->image->library));
    }
    add_rest(document, duplicates.count, most);
}

static void add_findings(json_t *document, const struct process *process, size_t most)
{
    finding_list findings = find_findings(process);
    json_t *worded = findings_json(process, &findings);
    size_t shown = 0, in_a_row = 0;
    each_element(finding, worded) {
        bool is_alike =
            finding_index && same_text(text_of(finding, "id"),
                                       text_of(json_array_get(worded, finding_index - 1), "id"));
        in_a_row = is_alike ? in_a_row + 1 : 1;
        if (in_a_row <= most / 3 && ++shown)
            add_finding(document, finding, NULL);
    }
    paragraph(document);
    if (shown < json_array_size(worded))
        styled(document, DIM, "Further findings of these kinds: --all.");
    json_decref(worded);
}

static void add_caveats(json_t *document, const struct process *process)
{
    bool awaits_linking = false;
    each(library, process->program.libraries)
        awaits_linking |= library->awaits_linking;
    if (process->missing_libraries.count)
        styled(document, YELLOW,
               "Needed and not found: %s. Put them on LD_LIBRARY_PATH, or give --no-needed.",
               join_some(&process->missing_libraries, 5));
    if (process->launches.doubt.id == REASON_NOT_LINKED)
        styled(document, YELLOW, "There may be more: %s.", reason_text(process->launches.doubt));
    if (awaits_linking)
        styled(document, DIM,
               "Linking will merge the objects that were built with -rdc, and may drop some of "
               "their code.");
    if (process->headers.lacks_debug_information)
        styled(document, DIM, "Building with -g would give each header and line.");
}

void add_inspection(json_t *document, const struct process *process, size_t most_rows)
{
    text_list names = {0};
    each(path, process->command)
        APPEND(names, file_name(path));
    if (!process->images.count) {
        line(document, "%s: no device code.", join_some(&names, 5));
        add_caveats(document, process);
        return;
    }
    heading(document, "%s · %s under eager loading", join_some(&names, 3),
            prediction_label(process));
    paragraph(document);
    heading(document, "%s",
            counted_figure(internal_launches(process), "internal launch", "internal launches"));
    add_causes(document, process, most_rows, "--all");
    add_modules(document, process);
    add_code(document, process, most_rows);
    add_duplicates(document, process, most_rows);
    add_findings(document, process, most_rows);
    add_caveats(document, process);
}
