#include "report/words/process.h"

#include "analysis/driver_state.h"
#include "analysis/libraries.h"
#include "common/results.h"
#include "report/words/parts.h"
#include "report/words/units.h"

const char *process_label(struct standing standing)
{
    return standing.rank == UNKNOWN ? format("%s (pid %ld)", standing.program, standing.pid)
                                    : format("rank %ld", standing.rank);
}

const char *state_text(struct standing standing)
{
    switch (standing.state) {
    case PROCESS_EXITED:
        return format("exited with status %s", count_text(standing.status));
    case PROCESS_REPLACED:
        return "went on as another program";
    case PROCESS_SANDBOXED:
        return "entered a seccomp sandbox, where it cannot be traced";
    case PROCESS_KILLED:
        return join(standing.signal > 0 ? format("killed by signal %ld", standing.signal)
                                        : "killed",
                    " in ", standing.open_call);
    default:
        return standing.open_call ? format("waiting in %s", standing.open_call) : "still running";
    }
}

const char *failure_text(int64_t result)
{
    return format("failed: %s (%ld)", result_meaning(result), result);
}

const char *call_outcome(const struct call *call)
{
    if (!call->returned)
        return "did not return";
    return call->result ? failure_text(call->result) : NULL;
}

// One sentence for each reason, with all that it cuts short.
static void add_coverage_caveats(const struct process *process, text_list *caveats)
{
    static const char *const subjects[evidence_count] = {
        [EVIDENCE_DRIVER_USE] = "uses of the driver",
        [EVIDENCE_CONTEXTS] = "contexts",
        [EVIDENCE_LAUNCHES] = "application launches",
        [EVIDENCE_GPU_TIMES] = "GPU times",
        [EVIDENCE_MODULES] = "modules",
        [EVIDENCE_JIT] = "JIT",
        [EVIDENCE_MEMORY] = "GPU memory",
        [EVIDENCE_LIBRARIES] = "host libraries",
        [EVIDENCE_VARIABLES] = "changes to variables",
        [EVIDENCE_CHILDREN] = "child processes"};
    text_list reasons = {0};
    struct map affected = {0};
    for (enum evidence kind = 0; kind < evidence_count; kind++) {
        struct reason why = process->coverage[kind].why;
        bool is_usual = why.id == REASON_WINDOW_CLOSED && 1U << kind & EVIDENCE_OF_WINDOW;
        if (!subjects[kind] || is_usual || covered_until(process, kind) == INT64_MAX)
            continue;
        add_once(&reasons, reason_text(why));
        void **list = map_text(&affected, reason_text(why));
        *list = (void *)join(*list, ", ", subjects[kind]);
    }
    each(reason, reasons)
        APPEND(*caveats, format("Not known in full (%s): %s.",
                                (const char *)*map_text(&affected, reason), reason));
}

static void add_rule_caveats(const struct process *process, text_list *caveats)
{
    const char *release = driver_release(process);
    if (process->launches.contradictions)
        APPEND(*caveats, format("In %s the driver did not launch what ctxtrace's rules expect, so "
                                "no name is inferred there.",
                                plural(process->launches.contradictions, "place", "places")));
    if (process->launches.inferred_names &&
        !rules_were_confirmed_on(release, process->program.architecture))
        APPEND(*caveats, "The rules behind the inferred names were never confirmed on this driver "
                         "and GPU: ctxtrace doctor tries them.");
}

text_list list_caveats(const struct process *process)
{
    text_list caveats = {0};
    const struct source_record *observer = source_named(process, SOURCE_OBSERVER);
    if (process->window_end != UNKNOWN)
        APPEND(caveats,
               format("The start-up window closed after %s (%s). Later launches are only counted.",
                      duration_text(since_start(process, process->window_end)),
                      reason_text(process->window_reason) ?: "?"));
    add_coverage_caveats(process, &caveats);
    if (observer && !observer->working)
        APPEND(caveats, format("--names could not go on: %s.", reason_text(observer->why) ?: "?"));
    if (bypassing_library(process))
        APPEND(caveats, format("%s was loaded with RTLD_DEEPBIND, so its CUDA calls are not seen.",
                               library_name(bypassing_library(process))));
    if (has_names(process))
        APPEND(caveats, "Times and memory include the observer behind --names.");
    if (process->names_end != UNKNOWN && process->window_end == UNKNOWN)
        APPEND(caveats, format("The observer detached after %s; later names are inferred.",
                               duration_text(since_start(process, process->names_end))));
    add_rule_caveats(process, &caveats);
    if (process->launches.doubt.id)
        APPEND(caveats, format("The count of internal launches is not exact: %s.",
                               reason_text(process->launches.doubt)));
    if (process->damaged_lines)
        APPEND(caveats, format("%s of the trace could not be read.",
                               plural(process->damaged_lines, "line", "lines")));
    if (process->dropped > 0)
        APPEND(caveats,
               format("%s left out of the trace.",
                      plural(process->dropped, "repeated event was", "repeated events were")));
    return caveats;
}

const char *loading_text(const struct process *process)
{
    return process->loading ? loading_mode_labels[process->loading] : NULL;
}

const char *driver_text(const char *release, const char *cuda)
{
    return release || !cuda ? release : format("for CUDA %s", cuda);
}

const char *driver_version(const struct process *process)
{
    return driver_text(driver_release(process), cuda_release(process));
}

const char *driver_origin_text(const struct process *process)
{
    static const char *const searches[] = {[BY_LIBRARY_PATH] = "found through LD_LIBRARY_PATH",
                                           [BY_RUN_PATH] = "found through its run path"};
    const struct library *driver = driver_library(process);
    if (!driver)
        return "No libcuda was loaded";
    return format("libcuda is %s (%s)", driver->file.path,
                  join(how_loaded(process, driver), ", ", searches[driver_search(process, driver)])
                      ?: "loader unknown");
}

const char *omission_text(const struct omission *omission)
{
    struct standing process = omission->process;
    if (omission->kind == UNREADABLE)
        return join(omission->path, ": ", reason_text(omission->why));
    if (!omission->path)
        return join(process_label(process), omission->kind == UNTRACED ? " " : ": ",
                    state_text(process));
    return format("%s (%s) was not traced: %s", omission->path,
                  process.rank == UNKNOWN ? format("pid %ld", process.pid) : process_label(process),
                  reason_text(omission->why));
}

text_list omission_texts(const struct walk *walk, enum omission_kind kind)
{
    text_list texts = {0};
    each_omission(omission, walk, kind)
        APPEND(texts, omission_text(omission));
    return texts;
}

const char *choice_text(const struct run *run)
{
    return run->newest ? format("%s holds several runs; this is the newest, %s", run->among_several,
                                run->newest)
                       : NULL;
}

const char *prediction_label(const struct process *process)
{
    int architecture = process->program.architecture;
    return architecture ? format("predicted for sm_%d", architecture) : "predicted";
}
