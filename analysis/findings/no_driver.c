// The program looked for libcuda, and there is none.
#include "analysis/findings.h"
#include "analysis/libraries.h"
#include "analysis/stacks.h"

void find_no_driver(struct process *process, struct findings *findings)
{
    const struct call *search = first_cuda_call(process);
    if (!search || process->init || driver_library(process) || process->state != PROCESS_EXITED)
        return;
    const char *error = NULL, *path = variable_of(process, "LD_LIBRARY_PATH");
    each(request, process->requests)
        error = is_driver_request(process, request) && request->error ? request->error : error;
    report_finding(findings,
                   format("%s looked for the NVIDIA driver and found none (%s; LD_LIBRARY_PATH is "
                          "%s). The runtime reports this as error 35.",
                          trigger_text(process, search), error ?: "libcuda.so.1 did not load",
                          path && *path ? path : "not set"),
                   "Install the driver. In a container, pass it in: docker run --gpus all, or "
                   "apptainer exec --nv.",
                   NULL);
}
