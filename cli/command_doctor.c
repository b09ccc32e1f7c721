// Traces a small CUDA start-up of its own, so that it reports what works and not what ought to.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <unistd.h>

#include "analysis/driver_state.h"
#include "analysis/findings.h"
#include "analysis/libraries.h"
#include "analysis/status.h"
#include "cli/commands.h"
#include "cli/install.h"
#include "cli/machine.h"
#include "cli/recording.h"
#include "cli/terminal.h"
#include "observer/protocol.h"
#include "trace/results.h"
#include "trace/settings.h"
#include "util/units.h"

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
    void *library = probe_driver().library, *context;
    int (*init)(unsigned) = library ? dlsym(library, "cuInit") : NULL;
    int (*retain)(void **, int) = library ? dlsym(library, "cuDevicePrimaryCtxRetain") : NULL;
    return !init || init(0) || !retain || retain(&context, 0);
}

static bool passed(const char *topic, const char *detail)
{
    styled(GREEN, "ok  %s: %s", topic, detail);
    return true;
}

static bool failed(const char *topic, const char *detail, const char *fix)
{
    styled(YELLOW, "no  %s: %s", topic, detail);
    if (fix)
        line("    Fix: %s", fix);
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
               : format("the trial was %s", state_text(process));
}

static bool judge_driver(struct process *process)
{
    const struct library *driver = driver_library(process);
    struct findings findings = find_findings(process);
    const struct finding *first = FIRST(findings.list);
    if (untimely_end(process))
        return failed("driver", untimely_end(process),
                      "See whether nvidia-smi answers, and look for NVRM lines in dmesg.");
    if (first && same_text(first->severity, "error"))
        return failed("driver",
                      driver ? first->message : "there is no libcuda.so.1 on the library path",
                      first->fix);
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

// The shim gives each reason in words.
static const char *fix_for(const char *reason, const char *otherwise)
{
    static const struct {
        const char *words, *fix;
    } fixes[] = {
        {"another", "Run with no other profiler or debugger."},
        {"profiler", "Run with no other profiler or debugger."},
        {"MPS", "Run outside MPS."},
        {"built without", "Install cuda-gdb 13, which has that header, and build ctxtrace again."},
        {"libcudadebugger", "Install it with the driver, or pass it into the container."},
        {"driver for CUDA", "Upgrade the driver. Internal launches are counted without it."},
    };
    for (size_t i = 0; i < COUNT_OF(fixes); i++)
        if (strstr(reason, fixes[i].words))
            return fixes[i].fix;
    return otherwise;
}

static void judge(const char *topic, bool works, const char *detail, const char *usual_fix)
{
    if (works)
        passed(topic, detail);
    else
        failed(topic, detail, fix_for(detail, usual_fix));
}

static void judge_default_mode(struct process *process, void *has_gpu)
{
    passed("preload", shim_path(EXIT_TROUBLE));
    if (!judge_driver(process) || !judge_gpu(process))
        return;
    *(bool *)has_gpu = true;
    const struct context *context = FIRST(process->contexts);
    const struct source *cupti = source_named(process, "cupti"),
                        *marker = source_named(process, "marker");
    const char *counting = process->launches.inexact ?: "the marker read the grid counter";
    judge("counting internal launches", context->internal_launches != UNKNOWN,
          marker ? marker->detail : counting, "Build ctxtrace with a toolkit that knows this GPU.");
    judge("CUPTI", cupti && cupti->working, cupti ? cupti->detail : "not started",
          "Set CUDA_HOME to a toolkit, or pip install nvidia-cuda-cupti and put its lib folder on "
          "LD_LIBRARY_PATH.");
    judge("GPU memory and time ledger", context->memory != UNKNOWN,
          context->memory != UNKNOWN ? "the driver's requests can be read"
                                     : "ctxtrace cannot read this driver's requests",
          "Upgrade ctxtrace. Until then the memory is shown as unknown.");
}

static void judge_names(struct process *process, void *unused)
{
    (void)unused;
    const char *topic = "Debugger API (--names)", *library = "libcudadebugger.so.1",
               *fix = "It needs a CUDA 13 driver, no MPS, and no other debugger or profiler.";
    const struct source *names = source_named(process, "names");
    each(loaded, process->libraries)
        if (starts_with(library_name(loaded), "libcudadebugger"))
            library = loaded->file.path;
    if (names && !names->working)
        judge(topic, false, names->detail, fix);
    else if (untimely_end(process))
        failed(topic, untimely_end(process), fix);
    else if (!names || !process->contexts.count || process->names_end != UNKNOWN)
        failed(topic, "the observer did not stay attached", fix);
    else
        passed(topic, format("%s, through %s", library, installed_path(OBSERVER_FILE)));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void try_mode(const char *names, void (*visit)(struct process *process, void *data),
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
    if (has_gpu)
        try_mode("1", judge_names, NULL);
    else
        line("Without a GPU, CUPTI and the Debugger API cannot be tried. Host libraries are still "
             "recorded, and report, diff and check --no-init work.");
    return !has_gpu;
}
