// Traces a small CUDA start-up of its own, so that it reports what works and not what ought to.
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <unistd.h>

#include "analysis/driver_state.h"
#include "analysis/libraries.h"
#include "cli/commands.h"
#include "cli/install.h"
#include "cli/recording.h"
#include "cli/trial.h"
#include "common/results.h"
#include "common/settings.h"
#include "findings/detectors.h"
#include "report/layout/terminal.h"
#include "report/words/findings.h"
#include "report/words/process.h"
#include "report/words/units.h"

enum { PATIENCE_SECONDS = 120 };

static const char help[] =
    "Usage: ctxtrace doctor\n"
    "Say which driver, CUPTI and Debugger API would be used, what works here, and\n"
    "how to fix what does not. It creates a context on the first GPU, twice, and\n"
    "exits 1 if it cannot.\n"
    "\n"
    "Examples:\n"
    "  ctxtrace doctor\n"
    "  CUDA_VISIBLE_DEVICES=2 ctxtrace doctor\n";

static int start_cuda(void)
{
    alarm(PATIENCE_SECONDS);
    // The shim's warnings would only repeat the verdicts.
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    return run_trial();
}

static bool passed(const char *topic, const char *detail)
{
    json_t *document = new_document();
    styled(document, GREEN, "ok  %s: %s", topic, detail);
    print_document(document);
    return true;
}

static bool failed(const char *topic, const char *detail, const char *fix)
{
    json_t *document = new_document();
    styled(document, YELLOW, "no  %s: %s", topic, detail);
    if (fix)
        line(document, "    Fix: %s", fix);
    print_document(document);
    return false;
}

static const char *untimely_end(const struct process *process)
{
    open_call_list calls = find_open_calls(process);
    if (process->state == PROCESS_EXITED)
        return NULL;
    return process->signal == SIGALRM
               ? format("%s did not return in %d s", calls.count ? FIRST(calls)->name : "it",
                        PATIENCE_SECONDS)
               : format("the trial was %s", state_text(standing_of(process)));
}

static bool judge_driver(const struct process *process)
{
    const struct library *driver = driver_library(process);
    finding_list findings = find_findings(process);
    const struct finding *first = FIRST(findings);
    if (untimely_end(process))
        return failed("driver", untimely_end(process),
                      "See whether nvidia-smi answers, and look for NVRM lines in dmesg.");
    if (first && finding_type(first->kind).severity == ERROR &&
        first->kind != FINDING_allocation_failed)
        return failed("driver",
                      driver ? word_finding(process, first).message
                             : "there is no libcuda.so.1 on the library path",
                      word_finding(process, first).fix);
    if (!driver || !process->init)
        return failed("driver",
                      format("%s has no cuInit", driver ? driver->file.path : "libcuda.so.1"),
                      "Take it off the library path, or install the driver again.");
    return passed("driver",
                  format("%s (%s)", driver->file.path, driver_version(process) ?: "no version"));
}

static bool judge_gpu(const struct process *process)
{
    const struct context *context = FIRST(process->contexts);
    const struct call *failure = LAST(process->failures);
    if (context)
        return passed("GPU", format("%s (sm_%s)", context->gpu ?: "unnamed",
                                    count_text(context->architecture)));
    return failed(
        "GPU",
        join("no context could be created", ": ",
             failure ? format("%s (error %ld)", result_meaning(failure->result), failure->result)
                     : NULL),
        "See whether nvidia-smi shows the GPU, and if it is full or in exclusive mode.");
}

static const char *fix_for(struct reason reason, const char *otherwise)
{
    switch (reason.id) {
    case REASON_OTHER_TOOL:
    case REASON_CUPTI_HELD:
        return "Run with no other profiler or debugger.";
    case REASON_UNDER_MPS:
        return "Run outside MPS.";
    case REASON_NO_OBSERVER:
        return "Install cuda-gdb 13, which has that header, and build ctxtrace again.";
    case REASON_NO_DEBUGGER_LIBRARY:
        return "Install it with the driver, or pass it into the container.";
    case REASON_OLD_DEBUGGER_API:
        return "Upgrade the driver. Internal launches are counted without it.";
    default:
        return otherwise;
    }
}

static void judge(const char *topic, bool works, struct reason why, const char *usual_fix)
{
    if (works)
        passed(topic, reason_text(why));
    else
        failed(topic, reason_text(why), fix_for(why, usual_fix));
}

static void judge_default_mode(const struct process *process, void *has_gpu)
{
    passed("preload", shim_path(EXIT_TROUBLE));
    if (!judge_driver(process) || !judge_gpu(process))
        return;
    *(bool *)has_gpu = true;
    const struct context *context = FIRST(process->contexts);
    const struct source_record *cupti = source_named(process, SOURCE_CUPTI),
                               *marker = source_named(process, SOURCE_MARKER);
    struct reason counting = process->launches.doubt.id
                                 ? process->launches.doubt
                                 : BECAUSE(OTHER, "the marker read the grid counter");
    judge("counting internal launches", context->internal_launches != UNKNOWN,
          marker ? marker->why : counting, "Build ctxtrace with a toolkit that knows this GPU.");
    judge("CUPTI", cupti && cupti->working, cupti ? cupti->why : BECAUSE(OTHER, "not started"),
          "Set CUDA_HOME to a toolkit, or pip install nvidia-cuda-cupti and put its lib folder on "
          "LD_LIBRARY_PATH.");
    judge("GPU memory and time ledger", context->memory != UNKNOWN,
          BECAUSE(OTHER, context->memory != UNKNOWN
                             ? "the driver's requests can be read"
                             : "ctxtrace cannot read this driver's requests"),
          "Upgrade ctxtrace. Until then the memory is shown as unknown.");
}

static void judge_rules(const struct process *process)
{
    const char *topic = "the rules that name internal launches";
    int64_t expected = 0, observed = 0;
    each(call, process->calls)
        expected +=
            does_gpu_work(call) && !call->result ? count_predicted_launches(&call->operation) : 0;
    each(module, process->modules)
        expected += (int64_t)module->zero_fills.count;
    each(launch, process->internal)
        observed += launch->name && !launch->name_is_inferred;
    if (!process->launches.contradictions && observed == expected && observed)
        passed(topic, format("all %ld launches were as expected", observed));
    else
        failed(topic,
               format("%ld launches were expected and %ld observed, %ld of them against the rules",
                      expected, observed, process->launches.contradictions),
               "Inferred names may be wrong on this driver: use --names, or upgrade ctxtrace.");
}

static void judge_names(const struct process *process, void *unused)
{
    (void)unused;
    const char *topic = "Debugger API (--names)", *library = "libcudadebugger.so.1",
               *fix = "It needs a CUDA 13 driver, no MPS, and no other debugger or profiler.";
    const struct source_record *names = source_named(process, SOURCE_OBSERVER);
    each(loaded, process->program.libraries)
        if (starts_with(library_name(loaded), "libcudadebugger"))
            library = loaded->file.path;
    if (names && !names->working)
        judge(topic, false, names->why, fix);
    else if (untimely_end(process))
        failed(topic, untimely_end(process), fix);
    else if (!names || !process->contexts.count || process->names_end != UNKNOWN)
        failed(topic, "the observer did not stay attached", fix);
    else if (passed(topic, format("%s, through %s", library, installed_path(OBSERVER_FILE))))
        judge_rules(process);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void try_mode(const char *names, void (*visit)(const struct process *process, void *data),
                     void *data)
{
    char *output = format("%s/ctxtrace-doctor-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    if (!mkdtemp(output))
        quit(EXIT_TROUBLE, "cannot create %s: %s; set TMPDIR", output, strerror(errno));
    struct recording recording = {output, EXIT_TROUBLE};
    set_names(&recording, names);
    prepare_recording(&recording);
    record_command(&recording, (char *[]){"/proc/self/exe", "doctor", "--start-cuda", NULL});
    if (recording.traced) {
        struct walk walk = open_run(&(struct reading)DEFAULT_READING, &output, 1);
        walk_run(&walk, visit, data);
        close_run(&walk);
    } else {
        failed("preload", format("%s left no trace", shim_path(EXIT_TROUBLE)),
               "Install ctxtrace again, and see that TMPDIR has room.");
    }
    nftw(output, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int command_doctor(int argc, char **argv)
{
    static const struct option options[] = {
        {"start-cuda", no_argument, NULL, 's'}, {"help", no_argument, NULL, 'h'}, {0}};
    if (next_option(argc, argv, "", options, help, EXIT_TROUBLE) == 's')
        return start_cuda();
    if (optind < argc)
        quit(EXIT_TROUBLE, "doctor takes no arguments");
    bool has_gpu = false;
    unsetenv(ENV_WINDOW);
    try_mode("0", judge_default_mode, &has_gpu);
    if (has_gpu) {
        try_mode("1", judge_names, NULL);
        return 0;
    }
    json_t *document = new_document();
    line(document, "Without a GPU, CUPTI and the Debugger API cannot be tried. Host libraries are "
                   "still recorded, and report, diff and check --no-init work.");
    print_document(document);
    return 1;
}
