// The driver is there and would not start. One verdict, from the error and what surrounded it.
#include <errno.h>

#include "analysis/driver_state.h"
#include "analysis/findings.h"
#include "analysis/libraries.h"
#include "analysis/status.h"
#include "trace/results.h"

struct verdict {
    const char *cause, *fix;
};

static struct verdict judge_failed_open(const struct failed_open *open)
{
    const char *cause =
        format("the driver could not open %s: %s", open->path, strerror((int)open->error));
    if (open->error == EACCES || open->error == EPERM)
        return (struct verdict){cause,
                                "Give this user, job or container access to that device file."};
    return (struct verdict){cause,
                            strstr(open->path, "uvm")
                                ? "Load the nvidia_uvm module: nvidia-modprobe -u -c 0."
                                : "Load the kernel module, or pass the GPU into the container."};
}

static struct verdict judge(const struct process *process, int64_t result)
{
    const char *visible = variable_of(process, "CUDA_VISIBLE_DEVICES"),
               *version = driver_version(process);
    bool versions_differ = process->kernel_module && version && !starts_with(version, "for ") &&
                           !same_text(version, process->kernel_module);
    if (result == RESULT_INSUFFICIENT_DRIVER)
        return (struct verdict){"the driver is older than the program's runtime",
                                "Upgrade the driver, or build with an older toolkit."};
    if (result == RESULT_NO_FORWARD_COMPATIBILITY)
        return (struct verdict){
            "a forward-compatibility libcuda was loaded, and this GPU does not support that",
            "Take the cuda-compat folder off the library path."};
    if (result == RESULT_DRIVER_MISMATCH || (versions_differ && result != RESULT_SYSTEM_NOT_READY &&
                                             !process->failed_opens.count && !visible))
        return (struct verdict){
            "libcuda and the kernel module are from different drivers",
            "Reboot after a driver upgrade, or remove the stray libcuda from the library path."};
    if (result == RESULT_SYSTEM_NOT_READY)
        return (struct verdict){"the NVLink fabric is not up",
                                "Start nvidia-fabricmanager, in the driver's own version."};
    if (process->failed_opens.count)
        return judge_failed_open(FIRST(process->failed_opens));
    if (visible && (result == RESULT_NO_DEVICE || result == RESULT_INVALID_DEVICE))
        return (struct verdict){
            format("CUDA_VISIBLE_DEVICES is '%s', which selects no GPU here", visible),
            "Unset it, or list GPUs that nvidia-smi -L shows."};
    if (!process->kernel_module)
        return (struct verdict){"no NVIDIA kernel module is to be seen",
                                "Run on a machine with a GPU, or load the nvidia module."};
    if (result == RESULT_NO_DEVICE)
        return (struct verdict){"the kernel module offers this process no GPU",
                                "Check nvidia-smi, and that the job or container was given a GPU."};
    return (struct verdict){"the kernel module is in a bad state",
                            "Look for NVRM lines in dmesg. After a suspend, reload nvidia_uvm."};
}

void find_init_failed(struct process *process, struct findings *findings)
{
    bool gave_up = driver_library(process) && runtime_gave_up(process);
    int64_t result = gave_up         ? RESULT_INSUFFICIENT_DRIVER
                     : process->init ? process->init->result
                                     : 0;
    if (result <= 0 || uses_stub(process) || uses_stand_in(process) ||
        (process->inherited_init && !process->inherited_init->result))
        return;
    struct verdict verdict = judge(process, result);
    const char *what =
        gave_up ? "The runtime gave up before cuInit"
                : format("cuInit failed with error %ld (%s)", result, result_meaning(result));
    report_finding(findings,
                   format("%s: %s (inferred). %s, version %s; the kernel module is %s.", what,
                          verdict.cause, driver_origin_text(process),
                          driver_version(process) ?: "unknown",
                          process->kernel_module ?: "not loaded, or hidden"),
                   verdict.fix, NULL);
}
