// The GPU, or the host, had no room for an allocation or a context.
#include "common/results.h"
#include "findings/finding.h"

enum { MOST_EXPLAINED = 32 };

static int64_t held_on(const struct memory_account *account, int64_t device)
{
    int64_t bytes = 0;
    each(share, account->shares)
        bytes += share->holder->device == device || device == UNKNOWN ? share->bytes : 0;
    return bytes;
}

// What is neither free nor the process's own.
static int64_t held_by_others(const struct process *process, const struct call *call,
                              const struct memory_account *own)
{
    if (call->total_bytes == UNKNOWN || covered_until(process, EVIDENCE_MEMORY) < call->time)
        return UNKNOWN;
    int64_t rest = call->total_bytes - call->free_bytes - held_on(own, call->device);
    return rest > 0 ? rest : 0;
}

void find_allocation_failed(const struct process *process, finding_list *findings)
{
    struct map places = {0};
    int64_t explained = 0;
    each(call, process->failures) {
        if (call->result != RESULT_OUT_OF_MEMORY ||
            (call->class != CLASS_ALLOCATE && call->class != CLASS_CONTEXT))
            continue;
        void **seen = map_text(&places, key_of_owner(owner_of(call->stack)));
        if (*seen || explained++ >= MOST_EXPLAINED)
            continue;
        *seen = call;
        struct memory_account held = memory_at(process, MEMORY_GPU, call->time + call->ns);
        FOUND(findings, allocation_failed, NULL, call, without_lines(held),
              held_by_others(process, call, &held));
    }
}
