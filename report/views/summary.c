#include "report/views/summary.h"

#include "analysis/driver_state.h"
#include "analysis/launches.h"
#include "analysis/libraries.h"
#include "analysis/memory.h"
#include "analysis/modules.h"
#include "binary/symbol_names.h"
#include "findings/detectors.h"
#include "report/findings_json.h"
#include "report/views/memory.h"
#include "report/views/parts.h"
#include "report/words/launches.h"
#include "report/words/ledgers.h"
#include "report/words/parts.h"
#include "report/words/process.h"
#include "report/words/stacks.h"
#include "report/words/units.h"

enum { MOST_LISTED = 5 };

void add_title(json_t *document, const struct process *process)
{
    const char *title = format("%s · pid %ld", program_name(process), process->pid);
    title = join(title, " · ",
                 process->rank == UNKNOWN ? NULL
                                          : format("rank %ld on %s", process->rank, process->host));
    title = join(title, " · ", process->contexts.count ? FIRST(process->contexts)->gpu : NULL);
    title = join(title, " · ",
                 driver_version(process) ? format("driver %s", driver_version(process)) : NULL);
    paragraph(document);
    heading(document, "%s", join(title, " · ", loading_text(process)));
}

static void add_start(json_t *document, const struct process *process)
{
    const struct call *first = first_cuda_call(process);
    if (!first && process->inherited_init) {
        line(document, "Forked from pid %ld, which had started CUDA by %s", process->parent,
             trigger_text(process, process->inherited_init));
        return;
    }
    if (!first) {
        const char *though = driver_library(process) ? "though libcuda is loaded" : NULL;
        const char *text = process->complete && !bypassing_library(process)
                               ? "CUDA was never started"
                               : "CUDA was not seen to start";
        line(document, "%s.",
             join(text, ", ", has_initialised_nvml(process) ? "though NVML was" : though));
        return;
    }
    static const char *const stages[life_stage_count] = {
        [STAGE_CONSTRUCTOR] = "in a constructor", [STAGE_EXIT] = "during exit"};
    const char *verb = process->init && process->init->result > 0 ? "asked for" : "started";
    line(
        document, "CUDA %s by %s, %s after start", process->init ? verb : "looked for",
        join(trigger_text(process, first), ", ", first->stack ? stages[first->stack->stage] : NULL),
        duration_text(since_start(process, first->time)));
    const char *chain = import_text(first->stack);
    if (chain)
        line(document, "  while importing %s", chain);
    if (!process->init)
        line(document, "cuInit was never called.");
}

static const char *largest_part(struct ledger ledger, const char *(*amount_text)(int64_t))
{
    const struct ledger_row *row = FIRST(ledger.rows);
    return row && !row->is_remainder ? format("%s %s%s", amount_text(row->amount), row_label(row),
                                              row->inferred ? " (inferred)" : "")
                                     : NULL;
}

static void add_module_cost(json_t *table, const struct process *process)
{
    int64_t bytes = 0, in_creation = 0, count = (int64_t)process->modules.count;
    each(module, process->modules) {
        bytes += module->bytes + (module->variable_bytes > 0 ? module->variable_bytes : 0);
        in_creation += module->call && module->call->class == CLASS_CONTEXT;
    }
    const char *when = in_creation == count
                           ? "loaded as part of context creation"
                           : format("%ld of them in context creation", in_creation);
    if (count)
        ROW(table, counted_figure(module_count(process), "module", "modules"),
            in_creation == count ? "" : duration_text(module_time(process)), size_text(bytes),
            in_creation ? when : NULL);
    if (process->jits.count)
        ROW(table, "JIT", duration_text(jit_time(process)), NULL,
            format("%s%ld compiled, %ld from the cache",
                   jit_count(process).certainty == EXACT ? "" : "at least ",
                   jits_of(process, JIT_COMPILE), jits_of(process, JIT_CACHE_LOAD)));
}

static void add_costs(json_t *document, const struct process *process)
{
    enum { MOST_CONTEXTS = 8 };
    if (!process->init && !process->contexts.count)
        return;
    paragraph(document);
    json_t *table = TABLE(document, {NULL, 18}, {NULL, 7, RIGHT}, {NULL, 8, RIGHT}, {.gap = 2});
    if (process->init)
        ROW(table, "cuInit", duration_text(process->init->ns), NULL,
            call_outcome(process->init) ?: largest_part(time_ledger(process->init), duration_text));
    for (size_t i = 0; i < process->contexts.count && i < MOST_CONTEXTS; i++) {
        const struct context *context = process->contexts.items[i];
        ROW(table, format("context on GPU %ld", context->device), duration_text(context->call->ns),
            size_text(context->memory),
            largest_part(context_memory_ledger(process, context), size_text));
    }
    if (process->contexts.count > MOST_CONTEXTS)
        ROW(table, format("and %zu more contexts", process->contexts.count - MOST_CONTEXTS), NULL,
            NULL, NULL);
    add_module_cost(table, process);
    struct ledger cold_start = cold_start_ledger(process);
    if (cold_start.total > 2000000000)
        ROW(table, "whole cold start", duration_text(cold_start.total), NULL, "see --ledger");
    ROW(table, "ctxtrace itself",
        duration_text(process->own_ns == UNKNOWN ? UNKNOWN : process->own_ns + process->write_ns),
        NULL, working_source(process, SOURCE_CUPTI) ? "not counting what CUPTI adds above" : NULL);
}

static const char *internal_headline(const struct process *process)
{
    const struct launch_totals *totals = &process->launches;
    int64_t in_creation = 0, listed = totals->internal - totals->only_counted;
    each(launch, process->internal)
        in_creation += launch->gap->in_context_creation;
    if (internal_launches(process).certainty == NOT_KNOWN)
        return "Internal launches unknown";
    const char *text =
        counted_figure(internal_launches(process), "internal launch", "internal launches");
    if (in_creation)
        text = in_creation == totals->internal
                   ? format("%s during context creation", text)
                   : format("%s, %ld during context creation", text, in_creation);
    if (!listed)
        return text;
    const char *rest =
        listed > totals->explained ? format(", %ld unexplained", listed - totals->explained) : "";
    return format("%s (%ld explained%s)", text, totals->explained, rest);
}

static void add_internal(json_t *document, const struct process *process)
{
    const struct launch_totals *totals = &process->launches;
    paragraph(document);
    heading(document, "%s", internal_headline(process));

    add_causes(document, process, MOST_LISTED, "--launches");
    if (totals->unattributed)
        line(document, "  %s, not counted as launches: --launches",
             plural(totals->unattributed, "unattributed grid id", "unattributed grid ids"));

    struct unloaded_code unloaded = find_unloaded_code(process);
    if (unloaded.images.count && process->loading != LOADING_EAGER)
        line(document, "  %s not loaded; %s under EAGER, inferred%s",
             plural((int64_t)unloaded.images.count, "module", "modules"),
             plural(unloaded.launches, "launch", "launches"),
             unloaded.uninspected.count
                 ? format(" (%s not read: --modules)", plural((int64_t)unloaded.uninspected.count,
                                                              "large library", "large libraries"))
                 : "");
}

static void add_application(json_t *document, const struct process *process)
{
    const struct launch_totals *totals = &process->launches;
    const char *text =
        counted_figure(application_launches(process), "application launch", "application launches");
    text =
        join(text, ", ",
             totals->application.failed ? format("%ld failed", totals->application.failed) : NULL);
    heading(document, "%s",
            join(text, ", ",
                 totals->graphs ? plural(totals->graphs, "graph launch", "graph launches") : NULL));
    if (process->kernels.count > MOST_LISTED)
        line(document, "  %zu different kernels: --launches", process->kernels.count);
    else
        each(kernel, process->kernels)
            add_kernel(document, process, kernel);
}

// The runtime's own failure follows the driver's, and has the name that the program knows.
static bool is_repeated_by_runtime(const struct process *process, const struct call *call)
{
    const struct call *next = call_with_id(process, call->id + 1);
    return call->class != CLASS_RUNTIME && next && next->class == CLASS_RUNTIME &&
           next->tid == call->tid;
}

static void add_failures(json_t *document, const struct process *process)
{
    text_list failures = {0};
    each(call, process->failures)
        if (call != process->init && !is_repeated_by_runtime(process, call))
            add_once(&failures,
                     format("%s %s", failed_call_text(process, call), failure_text(call->result)));
    paragraph(document);
    for (size_t i = 0; i < failures.count && i < 3; i++)
        line(document, "%s", failures.items[i]);
    if (failures.count > 3)
        line(document, "and %s: --json",
             plural((int64_t)failures.count - 3, "more failure", "more failures"));
    if (process->probes.count)
        styled(document, DIM,
               "Libraries also asked for code, features or memory that are not here, and went on: "
               "--json.");
}

static void add_footer(json_t *document, const struct process *process)
{
    int64_t libraries = 0, untimed;
    each(library, process->program.libraries)
        libraries += is_programs_library(process, library);
    int64_t constructors = total_constructor_time(process, &untimed);
    paragraph(document);
    if (process->state != PROCESS_EXITED || process->status)
        line(document, "Process: %s.", state_text(standing_of(process)));
    text_list caveats = list_caveats(process);
    each(caveat, caveats)
        styled(document, DIM, "%s", caveat);
    styled(document, DIM, "%s, %s%s in constructors: --libraries.",
           plural(libraries, "host library", "host libraries"),
           untimed && constructors != UNKNOWN ? "at least " : "", duration_text(constructors));
    styled(document, DIM, "Everything is observed unless it is marked as inferred.");
}

void add_summary(json_t *document, const struct process *process)
{
    add_start(document, process);
    add_costs(document, process);
    add_memory_summary(document, process);
    if (process->contexts.count || process->kernels.count) {
        add_internal(document, process);
        add_application(document, process);
    }
    add_failures(document, process);
    finding_list findings = find_findings(process);
    json_t *worded = findings_json(process, &findings);
    each_element(finding, worded)
        add_finding(document, finding, NULL);
    json_decref(worded);
    add_footer(document, process);
}

static json_t *tile(const char *value, const char *label)
{
    return json_pack("[oo]", json_text(value), json_text(label));
}

void add_tiles(json_t *document, const struct process *process)
{
    if (!process->init)
        return;
    json_t *tiles = json_pack(
        "[ooo]", tile(figure_text(internal_launches(process), count_text), "internal launches"),
        tile(figure_text(application_launches(process), count_text), "application launches"),
        tile(duration_text(process->init->ns), "in cuInit"));
    int64_t ns = 0;
    each(context, process->contexts)
        ns += context->call->ns;
    if (process->contexts.count) {
        json_array_append_new(
            tiles, tile(duration_text(ns), process->contexts.count > 1
                                               ? format("in %zu contexts", process->contexts.count)
                                               : "in context creation"));
        json_array_append_new(
            tiles,
            tile(figure_text(memory_figure(process, memory_at_ready(process, MEMORY_GPU).total),
                             size_text),
                 "GPU memory"));
    }
    paragraph(document);
    add_block(document, "tiles", JSON_OBJECT({"tiles", tiles}));
}
