#include "shim/cuda/kernels.h"

#include "shim/cuda/driver.h"
#include "shim/output/trace.h"

enum { NAME_BUCKETS = 1024 };

DEFINE_LOCK(names_lock, RANK_KERNEL_NAMES);
static struct function *functions[NAME_BUCKETS];
static uint64_t last_id;
static struct late_work_record recorded_work;
_Atomic unsigned kernel_generation;

// One bit for each hash. A collision only costs the failed question.
static _Atomic uint64_t library_kernels[1 << 12];

void note_library_kernel(CUkernel kernel)
{
    library_kernels[spread(kernel) / 64 % COUNT_OF(library_kernels)] |= UINT64_C(1)
                                                                        << spread(kernel) % 64;
}

bool is_library_kernel(const void *handle)
{
    return library_kernels[spread(handle) / 64 % COUNT_OF(library_kernels)] >> spread(handle) % 64 &
           1;
}

struct function *function_named(const char *name)
{
    HOLD(&names_lock);
    struct function **bucket = &functions[name ? hash_bytes(name, strlen(name)) % NAME_BUCKETS : 0];
    struct function *function = *bucket;
    while (function && !same_text(function->name, name))
        function = function->next;
    if (function || !(function = allocate(sizeof *function)))
        return function;
    *function = (struct function){.next = *bucket, .name = copy_text(name), .id = ++last_id};
    *bucket = function;
    WRITE_RECORD(function, now(), BATCHED, .id = (int64_t)function->id, .name = name);
    return function;
}

_Atomic bool names_come_from_look_ups;

static struct looked_up {
    struct looked_up *next;
    const void *handle;
    const char *name;
} * looked_up[NAME_BUCKETS];

// The newest, since a handle can be used again. The caller holds the lock.
static const char *name_looked_up(const void *handle)
{
    const struct looked_up *entry = looked_up[spread(handle) % NAME_BUCKETS];
    while (entry && entry->handle != handle)
        entry = entry->next;
    return entry ? entry->name : NULL;
}

void note_look_up(const struct call *call)
{
    bool by_name =
        call->entry->kind == CALL_GET_KERNEL || same_text(call->entry->name, "cuModuleGetFunction");
    if (!by_name && !same_text(call->entry->name, "cuKernelGetFunction"))
        return;
    KEEP_ERRNO;
    HOLD(&names_lock);
    const void *handle = *(void **)call->arguments[0];
    const char *name =
        by_name ? (const char *)call->arguments[2] : name_looked_up((void *)call_subject(call));
    struct looked_up *entry =
        same_text(name, name_looked_up(handle)) ? NULL : allocate(sizeof *entry);
    if (entry) {
        struct looked_up **bucket = &looked_up[spread(handle) % NAME_BUCKETS];
        *entry = (struct looked_up){*bucket, handle, copy_text(name)};
        *bucket = entry;
    }
}

static struct tally *find_tally(struct tally_cache *cache, CUfunction handle)
{
    KEEP_ERRNO;
    OWN_WORK;
    const char *name = NULL;
    bool as_kernel = is_library_kernel(handle);
    for (int tries = 0; handle && !name && tries < 2; tries++, as_kernel = !as_kernel)
        if ((as_kernel ? driver.kernel_name(&name, (CUkernel)handle)
                       : driver.function_name(&name, handle)) != CUDA_SUCCESS)
            name = NULL;
    if (!name && names_come_from_look_ups) {
        HOLD(&names_lock);
        name = name_looked_up(handle);
    }
    struct function *function = function_named(name);
    if (!function)
        return NULL;
    struct tally *_Atomic *bucket = &cache->by_function[function->id % CACHE_SETS];
    struct tally *tally = *bucket;
    while (tally && tally->function != function)
        tally = tally->next;
    if (!tally && (tally = allocate(sizeof *tally))) {
        tally->function = function;
        tally->next = *bucket;
        *bucket = tally;
    }
    return tally;
}

struct tally *kernel_tally(struct thread *thread, CUfunction handle)
{
    struct tally *tally = cached_tally(thread, handle);
    if (tally)
        return tally;
    struct tally_cache *cache = thread->tallies;
    if (!cache)
        thread->tallies = cache = allocate(sizeof *cache);
    if (!cache)
        return NULL;
    unsigned current = atomic_load_explicit(&kernel_generation, memory_order_relaxed);
    if (thread->kernel_generation != current) {
        thread->kernel_generation = current;
        memset(cache->sets, 0, sizeof cache->sets);
    }
    struct cached_handle *set = cache->sets[spread(handle) % CACHE_SETS];
    int way = 0;
    while (way < CACHE_WAYS && set[way].tally)
        way++;
    struct cached_handle *entry =
        &set[way < CACHE_WAYS ? (unsigned)way : cache->next_victim++ % CACHE_WAYS];
    *entry = (struct cached_handle){handle, find_tally(cache, handle)};
    return entry->tally;
}

static void sum_tallies(const struct tally_cache *cache)
{
    for (int set = 0; cache && set < CACHE_SETS; set++)
        for (const struct tally *tally = cache->by_function[set]; tally; tally = tally->next)
            for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
                tally->function->totals[outcome] += tally->counts[outcome];
}

static void record_if_changed(struct function *function)
{
    const uint64_t *totals = function->totals;
    uint64_t sum = totals[LAUNCHED] + totals[FAILED] + totals[CAPTURED];
    if (sum != function->recorded)
        WRITE_RECORD(late_launches, now(), BATCHED, .function = (int64_t)function->id,
                     .launched = (int64_t)totals[LAUNCHED], .failed = (int64_t)totals[FAILED],
                     .captured = (int64_t)totals[CAPTURED]);
    function->recorded = sum;
    memset(function->totals, 0, sizeof function->totals);
}

void record_launch_counts(void)
{
    HOLD(&names_lock);
    struct late_work_record work = {};
    each_thread(thread) {
        sum_tallies(thread->tallies);
        work.graphs += (int64_t)thread->graph_launches;
        for (int device = 0; device < MAX_DEVICES; device++)
            work.devices |= (uint64_t)(thread->late[device].calls > 0) << device;
    }
    for (int bucket = 0; bucket < NAME_BUCKETS; bucket++)
        for (struct function *function = functions[bucket]; function; function = function->next)
            record_if_changed(function);
    if (work.graphs != recorded_work.graphs || work.devices != recorded_work.devices)
        write_record(RECORD_late_work, now(), BATCHED, &work);
    recorded_work = work;
}

ON(totals_wanted)
{
    record_launch_counts();
}

ON(forked_child)
{
    memset(functions, 0, sizeof functions);
    recorded_work = (struct late_work_record){};
}
