// Keeps the trace's descriptor out of the program's way. A shell that finds number 60 open takes it
// for a copy of its own, and sends `exec 60>file` there.
#include <fcntl.h>
#include <unistd.h>

#include "shim/base/hook.h"
#include "shim/base/objects.h"
#include "shim/output/trace.h"

static struct hook_result pass_after_vacating(const struct hooked_call *call, int count, void *next)
{
    for (int i = 0; i < count; i++)
        trace_vacate_descriptor((int)call->arguments[i]);
    return (struct hook_result){.pass_to = next};
}

#define VACATING(function, count)                                \
    HOOK(function)                                               \
    {                                                            \
        return pass_after_vacating(call, count, NEXT(function)); \
    }

VACATING(close, 1)
VACATING(dup, 1)
VACATING(dup2, 2)
VACATING(dup3, 2)
VACATING(fcntl, 1)
VACATING(fcntl64, 1)
