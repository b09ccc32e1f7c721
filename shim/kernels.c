#include "shim/kernels.h"

#include "shim/driver.h"
#include "shim/record.h"

enum { NAME_BUCKETS = 1024 };

static pthread_mutex_t names_lock = PTHREAD_MUTEX_INITIALIZER;
static struct function *functions[NAME_BUCKETS];
static uint64_t last_id, recorded_graph_launches;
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
    struct buffer *out = record_begin(RECORD_function, now());
    put_int(out, "id", (int64_t)function->id);
    put_text(out, "name", name);
    record_end(BATCHED);
    return function;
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
    if (!cache && !(cache = thread->tallies = allocate(sizeof *cache)))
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

static uint64_t sum_tallies(void)
{
    uint64_t graph_launches = 0;
    for (struct thread *thread = first_thread(); thread; thread = thread->next) {
        graph_launches += thread->graph_launches;
        for (int set = 0; thread->tallies && set < CACHE_SETS; set++)
            for (struct tally *tally = thread->tallies->by_function[set]; tally;
                 tally = tally->next)
                for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
                    tally->function->totals[outcome] += tally->counts[outcome];
    }
    return graph_launches;
}

static struct buffer *begin_counts(uint64_t graph_launches)
{
    struct buffer *out = record_begin(RECORD_launches, now());
    put_int(out, "graphs", (int64_t)graph_launches);
    open_array(out, "kernels");
    return out;
}

void record_launch_counts(void)
{
    HOLD(&names_lock);
    uint64_t graph_launches = sum_tallies();
    struct buffer *out =
        graph_launches != recorded_graph_launches ? begin_counts(graph_launches) : NULL;
    recorded_graph_launches = graph_launches;
    for (int bucket = 0; bucket < NAME_BUCKETS; bucket++) {
        for (struct function *function = functions[bucket]; function; function = function->next) {
            uint64_t sum =
                function->totals[LAUNCHED] + function->totals[FAILED] + function->totals[CAPTURED];
            if (sum != function->recorded) {
                out = out ?: begin_counts(graph_launches);
                open_array(out, NULL);
                put_int(out, NULL, (int64_t)function->id);
                for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
                    put_int(out, NULL, (int64_t)function->totals[outcome]);
                close_array(out);
            }
            function->recorded = sum;
            memset(function->totals, 0, sizeof function->totals);
        }
    }
    if (out) {
        close_array(out);
        record_end(BATCHED);
    }
}

void kernels_reset_in_child(void)
{
    pthread_mutex_init(&names_lock, NULL);
    memset(functions, 0, sizeof functions);
    recorded_graph_launches = 0;
}
