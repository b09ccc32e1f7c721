#include "analysis/failures.h"

#include "analysis/memory.h"
#include "analysis/stacks.h"
#include "common/results.h"

// As it shuts down, the runtime fails calls of its own; the program's come through its API.
static bool is_runtimes_own(const struct call *call)
{
    return call->class == CLASS_TOO_LATE && call->result == RESULT_SHUTTING_DOWN &&
           !find_stack_trigger(call->stack).api;
}

// These answer whether some code or feature is there.
static bool is_an_answer(int64_t result)
{
    return result == RESULT_NO_IMAGE || result == RESULT_NOT_FOUND ||
           result == RESULT_NOT_SUPPORTED || result == RESULT_NO_PEER_ACCESS ||
           result == RESULT_PEER_ACCESS_IS_ON;
}

// They look for each variant of a kernel, or each optional symbol, and use what they find.
static bool is_known_to_probe(const struct frame *site)
{
    return is_vendor_library(site->library) ||
           starts_with(library_name(site->library) ?: "", "libgomp") ||
           starts_with(library_name(site->library) ?: "", "libomptarget") ||
           starts_with(site->function ?: "", "nccl");
}

// An allocator empties its cache and tries again, or asks for less and less until it succeeds.
static bool is_allocators_try(const struct process *process, const struct call *call)
{
    // The runtime's own failure follows the driver's.
    const struct call *inner = call_with_id(process, call->id - 1);
    if (call->class == CLASS_RUNTIME)
        return inner && inner->tid == call->tid && inner->is_probe;
    struct owner owner = owner_of(call->stack);
    return call->class == CLASS_ALLOCATE && owner.is_framework && was_retried(process, call);
}

static bool is_probe(const struct process *process, const struct call *call)
{
    if (call->result == RESULT_OUT_OF_MEMORY)
        return is_allocators_try(process, call);
    if (call->is_launch || does_gpu_work(call) || call->class == CLASS_CONTEXT ||
        !is_an_answer(call->result))
        return false;
    const struct frame *site = find_stack_trigger(call->stack).site;
    if (site)
        return is_known_to_probe(site);
    // Only the first few from one call site have a stack.
    const struct call *earlier = LAST(process->probes);
    return earlier && earlier->name == call->name && earlier->result == call->result;
}

void list_failures(struct process *process)
{
    each(call, process->calls) {
        if (call->result <= 0 || call->inherited || is_runtimes_own(call))
            continue;
        call->is_probe = is_probe(process, call);
        if (call->is_probe)
            APPEND(process->probes, call);
        else
            APPEND(process->failures, call);
    }
}
