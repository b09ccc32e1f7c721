// The program looked for libcuda, and there is none.
#include "analysis/libraries.h"
#include "analysis/stacks.h"
#include "findings/finding.h"

void find_no_driver(const struct process *process, finding_list *findings)
{
    const struct call *search = first_cuda_call(process);
    if (!search || process->init || driver_library(process) || process->state != PROCESS_EXITED)
        return;
    const char *error = NULL;
    each(request, process->requests)
        error = is_driver_request(process, request) && request->error ? request->error : error;
    FOUND(findings, no_driver, NULL, search, error);
}
