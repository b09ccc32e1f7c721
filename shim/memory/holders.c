#include "shim/memory/holders.h"

#include "shim/base/arena.h"
#include "shim/cuda/work.h"
#include "shim/output/coverage.h"
#include "shim/output/trace.h"

enum { BUCKETS = 4096, MOST_HOLDERS = 10000, MOST_PARENTS = 256 };

// After so many, changes wait for the watcher or for a new peak.
enum { CHANGES_WRITTEN_SINGLY = 2000, WORTH_A_WRITE = 64 << 20, MOST_FAILURES = 1000 };

struct holder {
    struct holder *next, *next_unwritten, *next_unsettled;
    struct holder_record is;
    int64_t bytes, at_work; // now, and at the latest allocation or GPU work
    int64_t written_bytes;
    bool is_unwritten, is_unsettled;
};

struct allocation {
    struct allocation *next;
    uint64_t key, parent;
    int64_t bytes;
    struct holder *holder;
};

DEFINE_LOCK(holders_lock, RANK_HOLDERS);
static struct {
    struct holder *holders[BUCKETS], *unwritten, *unsettled;
    struct allocation *allocations[BUCKETS], *spare;
    uint64_t parents[MOST_PARENTS]; // so that freeing some other object needs no search
    unsigned holder_count, parent_count;
    uint64_t changes;
    int64_t totals[memory_place_count], peaks[memory_place_count];
    unsigned failures;
    bool is_at_new_peak, awaits_retry;
} table;

static bool are_alike(const struct holder_record *a, const struct holder_record *b)
{
    return a->place == b->place && a->use == b->use && a->call == b->call && a->site == b->site &&
           a->name == b->name && value_of(a->device) == value_of(b->device);
}

static struct holder *holder_like(struct holder_record is)
{
    struct holder **bucket = &table.holders[(uint64_t)(is.call + 31 * is.site) % BUCKETS];
    for (struct holder *holder = *bucket; holder; holder = holder->next)
        if (are_alike(&holder->is, &is))
            return holder;
    bool is_full = table.holder_count >= MOST_HOLDERS && (is.call || is.site);
    struct holder *holder = is_full ? NULL : allocate(sizeof *holder);
    if (!holder)
        return NULL;
    is.id = ++table.holder_count;
    *holder = (struct holder){*bucket, .is = is};
    *bucket = holder;
    write_record(RECORD_holder, now(), BATCHED, &is);
    return holder;
}

static void mark_unwritten(struct holder *holder)
{
    if (holder->is_unwritten)
        return;
    holder->is_unwritten = true;
    holder->next_unwritten = table.unwritten;
    table.unwritten = holder;
}

static void settle(void)
{
    for (struct holder *holder = table.unsettled; holder; holder = holder->next_unsettled) {
        if (holder->at_work != holder->bytes)
            mark_unwritten(holder);
        holder->at_work = holder->bytes;
        holder->is_unsettled = false;
    }
    table.unsettled = NULL;
}

// So that the trace can leave out what the program frees after its last work, as it winds down.
static void settle_if_gpu_has_worked(void)
{
    if (take_work_news(NEWS_FOR_HOLDERS))
        settle();
}

// Those that shrank come first, so that a reader's running total never exceeds the truth.
static void write_changes(void)
{
    uint64_t time = table.unwritten ? now() : 0;
    for (int grew = 0; grew <= 1; grew++)
        for (struct holder *holder = table.unwritten; holder; holder = holder->next_unwritten)
            if ((holder->bytes > holder->written_bytes) == grew)
                WRITE_RECORD(held, time, BATCHED, .holder = holder->is.id, .bytes = holder->bytes,
                             .freed_since_work = holder->at_work - holder->bytes);
    for (struct holder *holder = table.unwritten; holder; holder = holder->next_unwritten) {
        holder->written_bytes = holder->bytes;
        holder->is_unwritten = false;
    }
    table.unwritten = NULL;
    table.is_at_new_peak = false;
}

static void change(struct holder *holder, int64_t bytes)
{
    enum memory_place place = holder->is.place;
    settle_if_gpu_has_worked();
    bool is_retry = bytes > 0 && table.awaits_retry;
    if (is_retry || (bytes < 0 && table.is_at_new_peak))
        write_changes();
    table.awaits_retry &= !is_retry;
    holder->bytes += bytes;
    table.totals[place] += bytes;
    mark_unwritten(holder);
    if (!holder->is_unsettled) {
        holder->is_unsettled = true;
        holder->next_unsettled = table.unsettled;
        table.unsettled = holder;
    }
    if (bytes > 0)
        settle();
    if (table.totals[place] > table.peaks[place]) {
        table.peaks[place] = table.totals[place];
        table.is_at_new_peak = true;
    }
    if (table.changes++ >= CHANGES_WRITTEN_SINGLY && !is_retry)
        return;
    write_changes();
    if (bytes >= WORTH_A_WRITE && !holder->is.call) // the process may not live until the next write
        trace_flush();
}

static struct allocation **link_to(uint64_t key)
{
    struct allocation **link = &table.allocations[(key * 0x9E3779B97F4A7C15 >> 40) % BUCKETS];
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

static struct freed release(struct allocation **link)
{
    struct allocation *allocation = *link;
    if (!allocation)
        return (struct freed){0};
    const struct holder_record *is = &allocation->holder->is;
    change(allocation->holder, -allocation->bytes);
    *link = allocation->next;
    allocation->next = table.spare;
    table.spare = allocation;
    return (struct freed){is->place == MEMORY_GPU ? allocation->bytes : 0, is->use};
}

static bool may_be_a_parent(uint64_t key)
{
    for (unsigned i = 0; i < table.parent_count; i++)
        if (table.parents[i] == key)
            return true;
    return table.parent_count == MOST_PARENTS;
}

void note_allocation(uint64_t key, uint64_t parent, uint64_t bytes, const struct holder_record *is)
{
    HOLD(&holders_lock);
    if (*link_to(key)) // its free went unseen
        release(link_to(key));
    struct holder *holder =
        holder_like(*is)
            ?: holder_like((struct holder_record){
                   .place = is->place, .use = is->use, .device = is->device, .name = is->name});
    struct allocation *allocation = table.spare ?: allocate(sizeof *allocation);
    if (!holder || !allocation) {
        end_coverage(EVIDENCE(MEMORY), BECAUSE(OUT_OF_MEMORY));
        return;
    }
    table.spare = allocation->next;
    *allocation = (struct allocation){NULL, key, parent, (int64_t)bytes, holder};
    *link_to(key) = allocation;
    if (!may_be_a_parent(parent))
        table.parents[table.parent_count++] = parent;
    change(holder, allocation->bytes);
}

// `mask` says which bits of an allocation's parent must equal `parent`.
static struct freed release_children(uint64_t parent, uint64_t mask)
{
    struct freed freed = {0};
    for (int bucket = 0; table.changes && bucket < BUCKETS; bucket++) {
        for (struct allocation **link = &table.allocations[bucket]; *link;) {
            if (((*link)->parent & mask) == parent)
                freed.gpu_bytes += release(link).gpu_bytes;
            else
                link = &(*link)->next;
        }
    }
    return freed;
}

struct freed note_free(uint64_t key)
{
    HOLD(&holders_lock);
    if (*link_to(key))
        return release(link_to(key));
    return may_be_a_parent(key) ? release_children(key, UINT64_MAX) : (struct freed){0};
}

void note_client_freed(uint32_t client)
{
    HOLD(&holders_lock);
    release_children((uint64_t)client << 32, (uint64_t)UINT32_MAX << 32);
}

void note_failed_allocation(void)
{
    HOLD(&holders_lock);
    if (table.failures == MOST_FAILURES)
        return;
    table.failures++;
    table.awaits_retry = true;
    write_changes();
}

void record_holders(void)
{
    HOLD(&holders_lock);
    settle_if_gpu_has_worked();
    write_changes();
}

ON(totals_wanted)
{
    record_holders();
}

// The child has the parent's addresses, and none of its GPU memory.
ON(forked_child)
{
    if (table.holder_count) // so that a fork does not touch these pages
        memset(&table, 0, sizeof table);
}
