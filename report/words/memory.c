#include "report/words/memory.h"

#include "analysis/stacks.h"
#include "binary/symbol_names.h"
#include "report/words/stacks.h"
#include "report/words/units.h"

const char *owner_text(struct owner owner)
{
    return owner.name ?: owner.is_known ? "the program" : NULL;
}

const char *line_text(struct owner owner)
{
    const struct frame *frame = owner.line;
    if (!frame)
        return NULL;
    return frame->file && !is_nvcc_temporary(frame->file) ? place_text(frame->file, frame->line)
                                                          : short_name(frame->function);
}

const char *share_label(const struct memory_share *share)
{
    static const char *const labels[memory_use_count] = {
        [USE_CONTEXT] = "the rest of the context",
        [USE_STACKS] = "thread stacks",
        [USE_LARGER_STACKS] = "larger stacks for a kernel",
        [USE_LIMITS] = "limits that the program set",
        [USE_HEAP] = "the heap for malloc in kernels",
        [USE_PRINTF] = "the buffer for printf in kernels",
        [USE_DEVICE_RUNTIME] = "the device runtime",
        [USE_TRACER] = "ctxtrace and CUPTI",
    };
    const char *owner = owner_text(share->owner);
    switch (share->use) {
    case USE_REQUESTED:
        return owner ?: "allocations by an unknown caller";
    case USE_CODE:
        return join("code and data", " of ", owner);
    case USE_GRAPHS:
        return join("graphs", " of ", owner);
    case USE_OTHER:
        return owner ? format("the driver, for %s", owner) : "the driver, for an unknown cause";
    default:
        return labels[share->use];
    }
}

const char *call_behind_share(const struct process *process, const struct memory_share *share)
{
    const struct holder *holder = share->holder;
    if (holder->call)
        return find_trigger(process, holder->call).api;
    return find_stack_trigger(holder->site).api ?: holder->name;
}

const char *origin_text(const struct process *process, const struct memory_share *share)
{
    return join(call_behind_share(process, share), " at ", line_text(share->owner));
}

const char *largest_shares_text(struct memory_account account, size_t most)
{
    text_list texts = {0};
    each(share, account.shares)
        APPEND(texts, format("%s %s", size_text(share->bytes), share_label(share)));
    return join_some(&texts, most);
}
