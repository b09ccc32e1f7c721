// The words of the findings about memory.
#include "analysis/modules.h"
#include "report/words/finding_words.h"
#include "report/words/launches.h"
#include "report/words/memory.h"
#include "report/words/stacks.h"
#include "report/words/units.h"

// The driver keeps a little for itself, outside any process.
enum { NOTICEABLE = 64 << 20 };

static const char *holders_text(const __typeof__(((struct finding *)0)->allocation_failed) *facts)
{
    const char *text = facts->held.total
                           ? format(" This process held %s: %s.", size_text(facts->held.total),
                                    largest_shares_text(facts->held, 3))
                           : "";
    if (facts->others >= NOTICEABLE)
        return format("%s Other processes held %s (inferred).", text, size_text(facts->others));
    return facts->others == UNKNOWN ? format("%s What other processes held is not known.", text)
                                    : text;
}

WORDS(allocation_failed)
{
    const struct call *call = facts->call;
    const char *who = trigger_text(process, call);
    if (call->class == CLASS_CONTEXT)
        return say(format("%s found no room for a context on GPU %s.%s", who,
                          count_text(call->device), holders_text(facts)),
                   "See who holds that GPU's memory with nvidia-smi.");
    const char *amount = call->bytes == UNKNOWN ? "memory" : size_text(call->bytes);
    if (pins_host_memory(call))
        return say(format("%s could not pin %s on the host.", who, amount),
                   "Pin less, or give the job or container more host memory.");
    const char *room = call->free_bytes == UNKNOWN
                           ? "and there was no room"
                           : format("and %s of the GPU's %s was free", size_text(call->free_bytes),
                                    size_text(call->total_bytes));
    const char *fix = "Ask for less, or free what --memory shows.";
    if (call->total_bytes != UNKNOWN && call->bytes > call->total_bytes)
        fix = "Ask for less: that is more than the GPU has.";
    else if (facts->others > facts->held.total)
        fix = "See who else is on the GPU with nvidia-smi, or size the allocation by the memory "
              "that is free.";
    return say(format("%s asked for %s, %s.%s", who, amount, room, holders_text(facts)), fix);
}

WORDS(large_stack_frame)
{
    const char *fix =
        "Move large local arrays to shared or global memory; nvcc -Xptxas -v shows each frame.";
    if (facts->predicted)
        return say(format("%s has a stack frame of %s. Its launch would make the driver reserve "
                          "that much for every "
                          "thread that the GPU can hold: %s for each 100,000.",
                          declared_kernel_text(facts->predicted),
                          size_text(facts->predicted->stack_bytes),
                          size_text(facts->predicted->stack_bytes % UINT32_MAX * 100000)),
                   fix);
    return say(
        format("%s has a stack frame of %s, so its launch made the driver reserve %s more of GPU "
               "memory: that much stack for every thread that the GPU can hold.",
               kernel_text(facts->launch->kernel), size_text(facts->launch->local_bytes),
               size_text(facts->launch->gpu_bytes)),
        fix);
}

WORDS(large_limit)
{
    static const char *const fixes[memory_use_count] = {
        [USE_STACKS] =
            "Lower cudaLimitStackSize: every thread that the GPU can hold gets that much.",
        [USE_HEAP] = "Lower cudaLimitMallocHeapSize to what the kernels need.",
        [USE_PRINTF] = "Lower cudaLimitPrintfFifoSize.",
        [USE_DEVICE_RUNTIME] =
            "Lower cudaLimitDevRuntimePendingLaunchCount, or launch from the host.",
        [USE_LIMITS] = "Set that limit lower."};
    struct memory_share share = share_of(process, facts->holder);
    return say(format("%s made the driver reserve %s%s of %s memory for %s (inferred).",
                      origin_text(process, &share) ?: "A call", size_text(facts->bytes),
                      share.use == USE_STACKS ? " more" : "",
                      facts->holder->place == MEMORY_GPU ? "GPU" : "pinned host",
                      share_label(&share)),
               fixes[share.use]);
}

static const char *code_owner_text(struct owner owner)
{
    if (owner.is_framework && owner.library)
        return format("%s (%s)", owner.name, library_name(owner.library));
    return owner_text(owner) ?: "unknown code";
}

WORDS(eager_loading)
{
    text_list libraries = {0};
    each(share, facts->code.shares)
        APPEND(libraries,
               format("%s for %s", size_text(share->bytes), code_owner_text(share->owner)));
    return say(
        format(
            "Under eager loading, %s took %s of GPU memory whether or not they run: %s (inferred).",
            counted_figure(module_count(process), "module", "modules"),
            size_text(facts->code.total), join_some(&libraries, 3)),
        "Unset CUDA_MODULE_LOADING or set it to LAZY, so that each kernel loads at its first use.");
}

WORDS(pinned_memory)
{
    const char *time = facts->calls ? format(" That took %s, in %s.", duration_text(facts->ns),
                                             plural(facts->calls, "slow call", "slow calls"))
                                    : "";
    return say(format("The program pinned %s of host memory, which nothing else can use or swap. "
                      "The most, %s, is for %s.%s",
                      size_text(facts->bytes), size_text(facts->share->bytes),
                      join(share_label(facts->share), ", by ", origin_text(process, facts->share)),
                      time),
               "Pin a small buffer once, and pass the data through it.");
}

WORDS(fat_rank)
{
    const struct member *member = facts->member;
    const char *largest = "";
    if (process) {
        struct memory_account peak = memory_at_peak(process, MEMORY_GPU);
        const struct memory_share *share = FIRST(peak.shares);
        if (share)
            largest = format(" The most, %s, is for %s.", size_text(share->bytes),
                             join(share_label(share), ", by ", origin_text(process, share)));
    }
    return say(format("Rank %ld on %s held %s of GPU memory; the median is %s.%s", member->rank,
                      member->host, figure_text(member->gpu_peak, size_text),
                      size_text(facts->median), largest),
               "Compare its owners with another rank's: --rank N --memory.");
}
