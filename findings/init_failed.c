// The driver is there and would not start. One verdict, from the error and what surrounded it.
#include <errno.h>

#include "analysis/driver_state.h"
#include "analysis/libraries.h"
#include "common/results.h"
#include "findings/finding.h"

static enum init_failure cause_of_failed_open(const struct open_failed_record *open)
{
    if (open->error == EACCES || open->error == EPERM)
        return DEVICE_FILE_DENIED;
    return strstr(open->path, "uvm") ? UVM_MISSING : DEVICE_FILE_MISSING;
}

static enum init_failure cause_of(const struct process *process, int64_t result)
{
    const char *visible = variable_of(process, "CUDA_VISIBLE_DEVICES"),
               *release = driver_release(process);
    bool versions_differ =
        process->kernel_module && release && !same_text(release, process->kernel_module);
    if (result == RESULT_INSUFFICIENT_DRIVER)
        return DRIVER_TOO_OLD;
    if (result == RESULT_NO_FORWARD_COMPATIBILITY)
        return NO_FORWARD_COMPATIBILITY;
    if (result == RESULT_SYSTEM_NOT_READY)
        return FABRIC_DOWN;
    if (result == RESULT_DRIVER_MISMATCH ||
        (versions_differ && !process->failed_opens.count && !visible))
        return VERSIONS_DIFFER;
    if (process->failed_opens.count)
        return cause_of_failed_open(FIRST(process->failed_opens));
    if (visible && (result == RESULT_NO_DEVICE || result == RESULT_INVALID_DEVICE))
        return NONE_VISIBLE;
    if (!process->kernel_module)
        return NO_KERNEL_MODULE;
    return result == RESULT_NO_DEVICE ? NO_GPU_OFFERED : BAD_STATE;
}

void find_init_failed(const struct process *process, finding_list *findings)
{
    bool gave_up = driver_library(process) && runtime_gave_up(process);
    int64_t result = process->init ? process->init->result : 0;
    if (gave_up)
        result = RESULT_INSUFFICIENT_DRIVER;
    if (result <= 0 || uses_stub(process) || uses_stand_in(process) ||
        (process->inherited_init && !process->inherited_init->result))
        return;
    FOUND(findings, init_failed, NULL, cause_of(process, result), result, gave_up);
}
