// A limit of the context, or the device runtime, made the driver reserve much memory.
#include "findings/finding.h"

enum { MUCH = 256 << 20 };

static int64_t reserved_by(const struct holder *holder)
{
    switch (holder->use) {
    case USE_STACKS: // only what they grew by
        return holder->call && same_text(holder->call->name, "cuCtxSetLimit")
                   ? holder->call->gpu_bytes
                   : 0;
    case USE_LIMITS:
    case USE_HEAP:
    case USE_PRINTF:
    case USE_DEVICE_RUNTIME:
        return holder->most;
    default:
        return 0;
    }
}

void find_large_limit(const struct process *process, finding_list *findings)
{
    each(holder, process->holders)
        if (reserved_by(holder) >= MUCH)
            FOUND(findings, large_limit, NULL, holder, reserved_by(holder));
}
