// Traces a small CUDA start-up of its own, so that it reports what works and not what ought to.
#include <dlfcn.h>
#include <ftw.h>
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
#include "trace/settings.h"

static const char help[] =
    "Usage: ctxtrace doctor\n"
    "Say which driver, CUPTI and Debugger API would be used, what works here, and\n"
    "how to fix what does not. It creates a context on the first GPU, twice.\n"
    "\n"
    "Example:\n"
    "  CUDA_VISIBLE_DEVICES=2 ctxtrace doctor\n";

static int start_cuda(void)
{
    void *library = probe_driver().library, *context;
    int (*init)(unsigned) = library ? dlsym(library, "cuInit") : NULL;
    int (*retain)(void **, int) = library ? dlsym(library, "cuDevicePrimaryCtxRetain") : NULL;
    return !init || init(0) || !retain || retain(&context, 0);
}

static void verdict(const char *topic, bool works, const char *detail, const char *fix)
{
    styled(works ? GREEN : YELLOW, "%s %s: %s", works ? "ok " : "no ", topic, detail);
    if (!works && fix)
        line("    Fix: %s", fix);
}

static void judge_default_mode(struct process *process, void *data)
{
    const struct context *context = FIRST(process->contexts);
    const struct source *cupti = source_named(process, "cupti"),
                        *marker = source_named(process, "marker");
    struct findings findings = find_findings(process);
    const struct finding *error =
        findings.list.count && same_text(FIRST(findings.list)->severity, "error")
            ? FIRST(findings.list)
            : NULL;
    *(bool *)data = context;
    if (error && !driver_library(process))
        verdict("driver", false, "there is no libcuda.so.1 on the library path", error->fix);
    else
        verdict("driver", !error,
                error ? error->message
                      : format("%s, version %s",
                               driver_library(process) ? driver_library(process)->file.path : "?",
                               driver_version(process) ?: "unknown"),
                error ? error->fix : NULL);
    if (!error)
        verdict("GPU", context,
                context ? format("%s (sm_%ld)", context->gpu ?: "unnamed", context->architecture)
                        : "no context could be created",
                "See whether nvidia-smi shows it full, or in exclusive mode.");
    if (!context)
        return;
    verdict("counting internal launches", context->internal_launches != UNKNOWN, marker ? marker->detail : process->launches.inexact ?: "the marker read the grid counter",
            "Build ctxtrace with a toolkit that knows this GPU, and run it with no other profiler.");
    verdict("CUPTI", cupti && cupti->working, cupti ? cupti->detail : "not started",
            "Set CUDA_HOME to a toolkit, or pip install nvidia-cuda-cupti and put its lib folder "
            "on LD_LIBRARY_PATH.");
    verdict("GPU memory and time ledger", context->memory != UNKNOWN,
            context->memory != UNKNOWN
                ? "the driver's requests can be read"
                : "this driver's requests have a layout that ctxtrace does not know",
            "Upgrade ctxtrace.");
}

static void judge_names(struct process *process, void *data)
{
    const struct source *names = source_named(process, "names");
    bool works =
        names && names->working && process->contexts.count && process->names_end == UNKNOWN;
    (void)data;
    verdict("Debugger API (--names)", works,
            works                      ? installed_path(OBSERVER_FILE)
            : names && !names->working ? names->detail
                                       : "the observer did not stay attached",
            "It needs a CUDA 13 driver with its libcudadebugger.so.1, no MPS, and no other "
            "debugger or profiler.");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void try_mode(const char *names, void (*judge)(struct process *process, void *data),
                     void *data)
{
    char *output = format("%s/ctxtrace-doctor-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    if (!mkdtemp(output))
        quit(EXIT_TROUBLE, "cannot create %s", output);
    struct recording recording = {output, EXIT_TROUBLE};
    set_names(&recording, names);
    prepare_recording(&recording);
    record_command(&recording, (char *[]){"/proc/self/exe", "doctor", "--start-cuda", NULL});
    struct walk walk = open_run(&(struct reading)DEFAULT_READING, &output, 1);
    walk_run(&walk, judge, data);
    close_run(&walk);
    nftw(output, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int command_doctor(int argc, char **argv)
{
    static const struct option options[] = {
        {"start-cuda", no_argument, NULL, 's'}, {"help", no_argument, NULL, 'h'}, {0}};
    if (next_option(argc, argv, "", options, help, EXIT_TROUBLE) == 's')
        return start_cuda();
    bool has_gpu = false;
    unsetenv(ENV_WINDOW);
    verdict("preload", true, shim_path(EXIT_TROUBLE), NULL);
    try_mode("0", judge_default_mode, &has_gpu);
    if (has_gpu)
        try_mode("1", judge_names, NULL);
    else
        line("Without a GPU, CUPTI and the Debugger API cannot be tried. Host libraries are still "
             "recorded, and report, diff and check --no-init work.");
    return !has_gpu;
}
