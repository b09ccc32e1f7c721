#include "shim/count/expected.h"

#include <stdio.h>

#include "common/cubin.h"
#include "shim/base/arena.h"
#include "shim/base/per_thread.h"
#include "shim/cuda/operations.h"
#include "shim/cuda/sites.h"
#include "shim/output/trace.h"

enum { MOST_LISTED = 20000, BUCKETS = 64 };

DEFINE_LOCK(spare_lock, RANK_EXPECTED);
static struct expected_launch *spare;
static unsigned made;

static void add_to_list(struct expected_list *list, struct expected_launch launch)
{
    HOLD(&spare_lock);
    struct expected_launch *entry = spare;
    if (entry)
        spare = entry->next;
    else if (made < MOST_LISTED && ++made)
        entry = allocate(sizeof *entry);
    if (entry)
        *entry = launch;
    join_expected(list,
                  (struct expected_list){entry, entry, launch.count, entry ? launch.count : 0});
}

void release_expected(struct expected_list list)
{
    if (!list.first)
        return;
    HOLD(&spare_lock);
    list.last->next = spare;
    spare = list.first;
}

struct expecting {
    struct call *call;
    const char *variable; // of a zero-fill
    struct expected_list list;
};

// Gives false for a memset or copy that no rule covers.
static bool predict_call(struct expecting *expecting, launch_visitor *visit)
{
    struct call *call = expecting->call;
    each_zero_fill(variable, call->zero_fills.data, call->zero_fills.length)
    {
        struct predicted_launch launch = predict_zero_fill(variable.bytes, variable.managed);
        expecting->variable = variable.name;
        visit(&launch, expecting);
    }
    if (call->zero_fills.data)
        buffer_free(&call->zero_fills);
    expecting->variable = NULL;
    if ((call->entry->kind != CALL_MEMSET && call->entry->kind != CALL_COPY) || call->result ||
        call->captured)
        return true;
    call->operation = read_operation(call);
    return predict_launches(&call->operation, visit, expecting);
}

static void find_site_once(const struct expecting *expecting)
{
    if (!expecting->variable && !expecting->call->site)
        expecting->call->site = native_site();
}

static void list_launch(const struct predicted_launch *launch, void *data)
{
    struct expecting *expecting = data;
    struct expected_launch entry = {NULL, *launch, 1};
    find_site_once(expecting);
    if (expecting->variable) {
        size_t length = strlen(expecting->variable), most = sizeof entry.variable - 1;
        snprintf(entry.variable, sizeof entry.variable, "%s",
                 expecting->variable + (length > most ? length - most : 0));
    } else {
        entry.call = expecting->call->entry->name;
    }
    if (!expecting->call->named_launch) // the observer has counted those
        add_to_list(&expecting->list, entry);
}

struct expected_list expect_in_window(struct call *call)
{
    struct expecting expecting = {call};
    predict_call(&expecting, list_launch);
    return expecting.list;
}

// Only its thread writes `count`, and only the holder of the maintenance lock writes `taken`.
struct late_tally {
    struct late_tally *next;
    const char *kernel;
    const struct entry_point *entry; // NULL for zero-fills
    int64_t site;
    int device;
    _Atomic uint64_t count;
    uint64_t taken;
};

struct late_tallies {
    struct per_thread link;
    struct late_tally *_Atomic buckets[BUCKETS];
};

static struct per_thread_list all_tallies = {sizeof(struct late_tallies)};
static THREAD_LOCAL struct late_tallies *own_tallies;

// One that memory runs out for is missing from the totals, which then fail their check.
static void tally_launch(const struct predicted_launch *launch, void *data)
{
    const struct expecting *expecting = data;
    const struct call *call = expecting->call;
    const struct entry_point *entry = expecting->variable ? NULL : call->entry;
    if (!own_tallies && !adopt_state(&all_tallies, &own_tallies))
        return;
    find_site_once(expecting);
    struct late_tally *_Atomic *bucket = &own_tallies->buckets[call->site % BUCKETS];
    struct late_tally *tally = *bucket;
    while (tally && (tally->kernel != launch->name || tally->entry != entry ||
                     tally->site != call->site || tally->device != call->device))
        tally = tally->next;
    if (!tally && (tally = allocate(sizeof *tally))) {
        *tally = (struct late_tally){*bucket, launch->name, entry, call->site, call->device};
        *bucket = tally;
    }
    if (tally)
        atomic_store_explicit(&tally->count, tally->count + 1, memory_order_relaxed);
}

bool expect_late(struct call *call)
{
    return predict_call(&(struct expecting){call}, tally_launch);
}

static void take_tally(struct late_tally *tally, struct expected_list *list)
{
    uint64_t count = tally->count - tally->taken;
    if (!count)
        return;
    tally->taken += count;
    add_to_list(list, (struct expected_launch){
                          NULL, {tally->kernel}, count, tally->entry ? tally->entry->name : NULL});
    if (tally->entry) // the trace has the zero-fills with their modules
        WRITE_RECORD(late_expected, now(), BATCHED, .device = present(tally->device),
                     .name = tally->kernel, .class = call_classes[tally->entry->kind],
                     .site = tally->site, .count = (int64_t)count);
}

struct expected_list take_late_expectations(int device)
{
    struct expected_list list = {0};
    each_state(struct late_tallies, tallies, all_tallies)
        for (int bucket = 0; bucket < BUCKETS; bucket++)
            for (struct late_tally *tally = tallies->buckets[bucket]; tally; tally = tally->next)
                if (tally->device == device)
                    take_tally(tally, &list);
    return list;
}

ON(forked_child)
{
    all_tallies.first = NULL;
    own_tallies = NULL;
    spare = NULL;
    made = 0;
}
