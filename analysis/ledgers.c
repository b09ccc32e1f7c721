#include "analysis/ledgers.h"

#include "analysis/driver_requests.h"
#include "analysis/memory.h"

static struct ledger_row *row_for(struct ledger *ledger, enum ledger_item item, int64_t number)
{
    each(row, ledger->rows)
        if (row->item == item && row->number == number)
            return row;
    struct ledger_row *row = APPEND(ledger->rows, NEW(struct ledger_row));
    *row = (struct ledger_row){item, number};
    return row;
}

static struct ledger_row *add_to(struct ledger *ledger, enum ledger_item item, int64_t amount)
{
    struct ledger_row *row = row_for(ledger, item, 0);
    row->amount += amount;
    return row;
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const struct ledger_row *)b)->amount, ((const struct ledger_row *)a)->amount);
}

static struct ledger balanced(struct ledger ledger, enum ledger_item remainder_item)
{
    int64_t remainder = ledger.total;
    SORT(ledger.rows, largest_first);
    each(row, ledger.rows)
        remainder -= row->amount;
    if (remainder > 0)
        add_to(&ledger, remainder_item, remainder)->is_remainder = true;
    return ledger;
}

struct ledger time_ledger(const struct call *call)
{
    struct ledger ledger = {call->ns};
    if (call->ns == UNKNOWN || !call->work || !call->work->requests.count)
        return ledger;
    each(requests, call->work->requests) {
        enum ledger_item item = purpose_of(requests->request, requests->class);
        bool has_name = item != ITEM_unnamed_request && item != ITEM_unnamed_class;
        struct ledger_row *row = row_for(&ledger, item, has_name ? 0 : requests->class ?: requests->request);
        row->amount += requests->ns;
        row->count += requests->count;
    }
    return balanced(ledger, ITEM_outside_requests);
}

static void add_memory(struct ledger *ledger, enum memory_use use, int64_t bytes)
{
    static const enum ledger_item items[memory_use_count] = {
        [USE_STACKS] = ITEM_thread_stacks, [USE_LARGER_STACKS] = ITEM_larger_stacks,
        [USE_LIMITS] = ITEM_limits,        [USE_CODE] = ITEM_modules,
        [USE_HEAP] = ITEM_device_heap,     [USE_DEVICE_RUNTIME] = ITEM_device_runtime};
    if (items[use])
        add_to(ledger, items[use], bytes)->inferred = use != USE_LIMITS;
}

struct ledger context_memory_ledger(const struct process *process, const struct context *context)
{
    struct ledger ledger = {context->memory};
    if (context->memory == UNKNOWN)
        return ledger;
    each(holder, process->holders)
        if (holder->call == context->call && holder->place == MEMORY_GPU)
            add_memory(&ledger, holder->use, holder->most);
    return balanced(ledger, ITEM_other_allocations);
}

struct ledger driver_memory_ledger(const struct process *process)
{
    each(context, process->contexts)
        if (context->memory == UNKNOWN)
            return (struct ledger){UNKNOWN};
    struct memory_account account = drivers_memory_at_peak(process);
    struct ledger ledger = {account.total};
    each(share, account.shares)
        add_memory(&ledger, share->use, share->bytes);
    return balanced(ledger, ITEM_other_allocations);
}

struct figure driver_memory(const struct process *process)
{
    return memory_figure(process, drivers_memory_at_peak(process).total);
}

int64_t program_memory(const struct process *process)
{
    int64_t bytes = 0;
    each(holder, process->holders)
        if (holder->place == MEMORY_GPU && holder->use == USE_REQUESTED)
            bytes += holder->at_ready;
    return process->contexts.count && FIRST(process->contexts)->memory != UNKNOWN ? bytes : UNKNOWN;
}

// Where activities overlap, the time goes to the one listed first.
enum activity { JIT, NVRTC, CHILD_COMPILER, CUDA_CALL, LOADING, ACTIVITY_COUNT };

struct edge {
    int64_t time;
    enum activity activity;
    int change;
};

typedef LIST(struct edge) edge_list;

static void add_interval(edge_list *edges, enum activity activity, int64_t start, int64_t end)
{
    if (start < 0 || end <= start)
        return;
    *APPEND(*edges, NEW(struct edge)) = (struct edge){start, activity, 1};
    *APPEND(*edges, NEW(struct edge)) = (struct edge){end, activity, -1};
}

static int earliest_first(const void *a, const void *b)
{
    return COMPARE(((const struct edge *)a)->time, ((const struct edge *)b)->time);
}

static edge_list find_edges(const struct process *process, int64_t *end)
{
    edge_list edges = {0};
    each(call, process->calls) {
        if (call->late || call->ns == UNKNOWN)
            continue;
        add_interval(&edges, call->class == CLASS_COMPILE ? NVRTC : CUDA_CALL, call->time,
                     call->time + call->ns);
        *end = call->time + call->ns > *end ? call->time + call->ns : *end;
    }
    each(jit, process->jits)
        add_interval(&edges, JIT, jit->time, jit->time + jit->ns);
    each(child, process->children)
        add_interval(&edges, CHILD_COMPILER, child->start, child->end);
    add_interval(&edges, LOADING, 0, process->main_time);
    each(request, process->requests)
        add_interval(&edges, LOADING, request->time, request->end);
    each(library, process->constructors)
        add_interval(&edges, LOADING, library->mapping->constructor_start,
                     library->mapping->constructor_start + library->mapping->constructor_total_ns);
    SORT(edges, earliest_first);
    return edges;
}

// Their times are gone, so how threads overlapped is not known. The busiest one stands for all.
static void add_folded_calls(struct ledger *ledger, const struct folded_calls *folded)
{
    int64_t rest = ledger->total;
    each(row, ledger->rows)
        rest -= row->amount;
    if (folded->count)
        add_to(ledger, ITEM_cuda_calls,
               folded->busiest_thread_ns < rest ? folded->busiest_thread_ns : rest)
            ->inferred = true;
}

struct ledger cold_start_ledger(const struct process *process)
{
    static const enum ledger_item items[] = {ITEM_jit, ITEM_nvrtc, ITEM_child_compilers,
                                             ITEM_cuda_calls, ITEM_libraries};
    int64_t end = process->folded.last_end ?: UNKNOWN, open[ACTIVITY_COUNT] = {0},
            time = process->forked_at == UNKNOWN ? 0 : process->forked_at;
    edge_list edges = find_edges(process, &end);
    struct ledger ledger = {since_start(process, end)};
    if (ledger.total == UNKNOWN)
        return ledger;
    each(edge, edges) {
        int64_t until = edge->time < end ? edge->time : end;
        enum activity activity = 0;
        while (activity < ACTIVITY_COUNT && !open[activity])
            activity++;
        if (until > time && activity < ACTIVITY_COUNT)
            add_to(&ledger, items[activity], until - time);
        time = until > time ? until : time;
        open[edge->activity] += edge->change;
    }
    add_folded_calls(&ledger, &process->folded);
    return balanced(ledger, ITEM_outside_cuda);
}

int64_t longest_pause(const struct process *process)
{
    const struct context *first = FIRST(process->contexts);
    int64_t longest = UNKNOWN, busy_until = 0;
    size_t seen = 0;
    each(call, process->calls) {
        // Routine calls are folded away only after thousands have been kept.
        if (!first || call->late || (process->folded.count && ++seen > MOST_KEPT))
            break;
        bool is_work =
            does_gpu_work(call) || call->class == CLASS_ALLOCATE || call->class == CLASS_LOAD;
        if (is_work && call->id > first->call->id && call->time - busy_until > longest)
            longest = call->time - busy_until;
        if (call->time + call->ns > busy_until)
            busy_until = call->time + call->ns;
    }
    return longest;
}
