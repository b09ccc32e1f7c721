// The program pinned much host memory, or took long over it.
#include "common/format.h"
#include "findings/finding.h"

#define MUCH (INT64_C(2) << 30)
#define LONG_NS 1000000000

void find_pinned_memory(const struct process *process, finding_list *findings)
{
    struct memory_account pinned = memory_at_peak(process, MEMORY_PINNED);
    const struct memory_share *largest = NULL;
    int64_t bytes = 0, ns = 0, calls = 0;
    each(share, pinned.shares) {
        if (share->use == USE_REQUESTED) {
            largest = largest ?: share;
            bytes += share->bytes;
        }
    }
    each(call, process->calls) {
        if (pins_host_memory(call) && call->ns >= SLOW_PINNING_NS && ns < LARGEST_NUMBER) {
            ns += call->ns;
            calls++;
        }
    }
    if (largest && (bytes >= MUCH || ns >= LONG_NS))
        FOUND(findings, pinned_memory, NULL, largest, bytes, ns, calls);
}
