// The default report: one screen, the answer first.
#include "analysis/attribution.h"
#include "analysis/driver_state.h"
#include "analysis/launches.h"
#include "analysis/ledger.h"
#include "analysis/libraries.h"
#include "analysis/modules.h"
#include "analysis/stacks.h"
#include "analysis/status.h"
#include "cli/render.h"
#include "cli/terminal.h"
#include "util/units.h"

enum { MOST_LISTED = 5 };

void render_title(const struct process *process)
{
    const char *title = format("%s · pid %ld", program_name(process), process->pid);
    title = join(title, " · ",
                 process->rank == UNKNOWN ? NULL
                                          : format("rank %ld on %s", process->rank, process->host));
    title = join(title, " · ", process->contexts.count ? FIRST(process->contexts)->gpu : NULL);
    title = join(title, " · ",
                 driver_version(process) ? format("driver %s", driver_version(process)) : NULL);
    paragraph();
    styled(BOLD, "%s", join(title, " · ", process->loading));
}

static void render_start(const struct process *process)
{
    const struct call *first = first_cuda_call(process);
    if (!first && process->inherited_init) {
        line("Forked from pid %ld, which had started CUDA by %s", process->parent,
             trigger_text(process, process->inherited_init));
        return;
    }
    if (!first) {
        line(bypassing_library(process) ? "CUDA was not seen to start%s."
                                        : "CUDA was never started%s.",
             has_initialised_nvml(process) ? ", though NVML was"
             : driver_library(process)     ? ", though libcuda is loaded"
                                           : "");
        return;
    }
    const char *phase = first->stack ? first->stack->phase : NULL;
    const char *when = same_text(phase, "constructor") ? " in a constructor"
                       : same_text(phase, "exit")      ? " during exit"
                                                       : "";
    const char *verb = !process->init              ? "looked for"
                       : process->init->result > 0 ? "asked for"
                                                   : "started";
    line("CUDA %s by %s,%s %s after start", verb, trigger_text(process, first),
         *when ? format("%s,", when) : "", duration_text(since_start(process, first->time)));
    const char *chain = import_chain(process, first->stack);
    if (chain)
        line("  while importing %s", chain);
    if (!process->init)
        line("cuInit was never called.");
}

static void cost_row(const char *what, const char *time, const char *memory, const char *detail)
{
    line("  %s %s %s   %s", left(what, 18), right(time, 7), right(memory ?: "", 8), detail ?: "");
}

static const char *largest_part(struct ledger ledger, const char *(*amount_text)(int64_t))
{
    const struct ledger_row *row = FIRST(ledger.rows);
    return row && !row->is_remainder ? format("%s %s%s", amount_text(row->amount), row->label,
                                              row->inferred ? " (inferred)" : "")
                                     : NULL;
}

static void render_module_cost(const struct process *process)
{
    int64_t time = module_time(process), bytes = 0, in_creation = 0;
    each(module, process->modules) {
        bytes += module->bytes + (module->variable_bytes > 0 ? module->variable_bytes : 0);
        in_creation += module->call && module->call->class == CLASS_CONTEXT;
    }
    if (process->modules.count)
        cost_row(plural((int64_t)process->modules.count, "module", "modules"),
                 in_creation ? "" : duration_text(time), size_text(bytes),
                 in_creation ? "loaded as part of context creation" : NULL);
    if (process->jits.count)
        cost_row("JIT", duration_text(jit_time(process)), NULL,
                 format("%ld compiled, %ld from the cache", jit_count(process, "compile"),
                        jit_count(process, "cache_load")));
}

static void render_costs(const struct process *process)
{
    if (!process->init && !process->contexts.count)
        return;
    paragraph();
    if (process->init)
        cost_row("cuInit", duration_text(process->init->ns), NULL,
                 call_outcome(process->init)
                     ?: largest_part(time_ledger(process->init), duration_text));
    size_t shown = 0;
    each(context, process->contexts)
        if (shown++ < 8)
            cost_row(format("context on GPU %ld", context->device),
                     duration_text(context->call->ns), size_text(context->memory),
                     largest_part(context_memory_ledger(context), size_text));
    if (process->contexts.count > 8)
        line("  and %zu more contexts", process->contexts.count - 8);
    render_module_cost(process);
    struct ledger cold_start = cold_start_ledger(process);
    if (cold_start.total > 2000000000)
        cost_row("whole cold start", duration_text(cold_start.total), NULL, "see --ledger");
    cost_row(
        "ctxtrace itself",
        duration_text(process->own_ns == UNKNOWN ? UNKNOWN : process->own_ns + process->write_ns),
        NULL, NULL);
}

static const char *internal_headline(struct process *process)
{
    const struct launch_totals *totals = &process->launches;
    int64_t in_creation = 0, listed = (int64_t)process->internal.count;
    each(launch, process->internal)
        in_creation += is_in_context_creation(process, &launch->gap);
    if (totals->inexact && !totals->internal)
        return "Internal launches unknown";
    const char *text = format("%s internal launch%s", internal_count_text(process),
                              totals->internal == 1 ? "" : "es");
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

static void render_cause(const struct cause *cause)
{
    const char *text = cause_text(cause->first);
    if (cause->sources.count > 1)
        text = format("%s, one copy in each of %zu source files", text, cause->sources.count);
    else if (cause->sources.count)
        text = format("%s, in %s", text, FIRST(cause->sources));
    if (cause->first->module && cause->first->call && cause->first->call->class == CLASS_LAUNCH)
        text = format("%s, at the module's first use", text);
    bool explained = cause->first->variable || cause->first->transfer;
    const char *names = join_some(&cause->names, 2);
    if (cause->unnamed)
        names = cause->names.count ? format("%s (%ld of them unnamed)", names, cause->unnamed)
                                   : "unnamed";
    line("  %ld × %s%s", cause->count, join(names, ": ", text), explained ? " (inferred)" : "");
}

static void render_internal(struct process *process)
{
    const struct launch_totals *totals = &process->launches;
    paragraph();
    styled(BOLD, "%s", internal_headline(process));

    cause_list causes = group_causes(process);
    for (size_t i = 0; i < causes.count && i < MOST_LISTED; i++)
        render_cause(causes.items[i]);
    if (causes.count > MOST_LISTED)
        line("  and %zu more causes: --launches", causes.count - MOST_LISTED);
    if (totals->internal > (int64_t)process->internal.count)
        line("  %ld after the window, counted but not traced to a cause",
             totals->internal - (int64_t)process->internal.count);
    if (totals->unattributed)
        line("  %s, not counted as launches: --launches",
             plural(totals->unattributed, "unattributed grid id", "unattributed grid ids"));

    struct unloaded_code unloaded = find_unloaded_code(process);
    if (unloaded.images.count && !same_text(process->loading, "EAGER"))
        line("  %s not loaded; %s under EAGER, inferred%s",
             plural((int64_t)unloaded.images.count, "module", "modules"),
             plural(unloaded.launches, "launch", "launches"),
             unloaded.uninspected.count
                 ? format(" (%s not inspected)", plural((int64_t)unloaded.uninspected.count,
                                                        "large library", "large libraries"))
                 : "");
}

static void render_application(const struct process *process)
{
    const struct launch_totals *totals = &process->launches;
    const char *headline =
        plural(totals->application, "application launch", "application launches");
    headline = join(headline, ", ", totals->failed ? format("%ld failed", totals->failed) : NULL);
    styled(BOLD, "%s",
           join(headline, ", ",
                totals->graphs ? plural(totals->graphs, "graph launch", "graph launches") : NULL));
    if (process->kernels.count > MOST_LISTED)
        line("  %zu different kernels: --launches", process->kernels.count);
    else
        each(kernel, process->kernels)
            render_kernel(kernel);
}

// The runtime's own failure follows the driver's, and has the name that the program knows.
static bool is_repeated_by_runtime(struct process *process, const struct call *call)
{
    const struct call *next = call_with_id(process, call->id + 1);
    return call->class != CLASS_RUNTIME && next && next->class == CLASS_RUNTIME &&
           next->tid == call->tid;
}

static void render_failures(struct process *process)
{
    text_list failures = {0};
    each(call, process->failures)
        if (call != process->init && !is_repeated_by_runtime(process, call))
            add_once(&failures,
                     format("%s %s", failed_call_text(process, call), failure_text(call->result)));
    paragraph();
    for (size_t i = 0; i < failures.count && i < 3; i++)
        line("%s", failures.items[i]);
    if (failures.count > 3)
        line("and %s: --json",
             plural((int64_t)failures.count - 3, "more failure", "more failures"));
}

static void render_footer(const struct process *process)
{
    int64_t libraries = 0, untimed;
    each(library, process->libraries)
        libraries += is_programs_library(process, library);
    int64_t constructors = total_constructor_time(process, &untimed);
    paragraph();
    if (process->state != PROCESS_EXITED || process->status)
        line("Process: %s.", state_text(process));
    text_list caveats = find_caveats(process);
    each(caveat, caveats)
        styled(DIM, "%s", caveat);
    styled(DIM, "%s, %s%s in constructors: --libraries.",
           plural(libraries, "host library", "host libraries"),
           untimed && constructors != UNKNOWN ? "at least " : "", duration_text(constructors));
    if (process->internal.count && !source_named(process, "names"))
        styled(DIM, "Kernel names: run again with --names.");
    styled(DIM, "Everything is observed unless it is marked as inferred.");
}

void render_summary(struct process *process)
{
    render_start(process);
    render_costs(process);
    if (process->contexts.count || process->kernels.count) {
        render_internal(process);
        render_application(process);
    }
    render_failures(process);
    struct findings findings = find_findings(process);
    each(finding, findings.list)
        render_finding(process, finding);
    render_footer(process);
}
