// Names the application's kernels, and counts their launches after the window.
#pragma once

#include "shim/cuda/threads.h"

struct function {
    struct function *next;
    const char *name; // NULL if the driver would not say
    uint64_t id;
    uint64_t totals[OUTCOME_COUNT], recorded; // used while counts are being recorded
};

struct tally {
    struct tally *next;
    struct function *function;
    _Atomic uint64_t counts[OUTCOME_COUNT];
};

enum { CACHE_SETS = 512, CACHE_WAYS = 4 };

struct cached_handle {
    CUfunction handle;
    struct tally *tally;
};

struct tally_cache {
    struct cached_handle sets[CACHE_SETS][CACHE_WAYS];
    struct tally *_Atomic by_function[CACHE_SETS];
    unsigned next_victim;
};

// Rises when a module is unloaded, because its handles may come back as other kernels.
extern _Atomic unsigned kernel_generation;

// A launch takes either a CUkernel or a CUfunction. Asking the driver which would fail for one of
// them, and tools such as compute-sanitizer report that against the program.
void note_library_kernel(CUkernel kernel);
bool is_library_kernel(const void *handle);

// A driver before CUDA 12.3 cannot name a kernel, so the names that the program asks for are kept.
extern _Atomic bool names_come_from_look_ups;
void note_look_up(const struct call *call);

// NULL if memory ran out.
struct function *function_named(const char *name);

// This thread's counters for a kernel, or NULL if memory ran out. `handle` may be NULL.
struct tally *kernel_tally(struct thread *thread, CUfunction handle);

static inline uint64_t spread(const void *handle)
{
    return (uintptr_t)handle * 0x9E3779B97F4A7C15 >> 40;
}

// The same, or NULL unless the thread has launched that handle lately.
static inline struct tally *cached_tally(const struct thread *thread, CUfunction handle)
{
    const struct tally_cache *cache = atomic_load_explicit(&thread->tallies, memory_order_relaxed);
    if (!LIKELY(cache) || !LIKELY(thread->kernel_generation ==
                                  atomic_load_explicit(&kernel_generation, memory_order_relaxed)))
        return NULL;
    const struct cached_handle *set = cache->sets[spread(handle) % CACHE_SETS];
    for (int way = 0; way < CACHE_WAYS; way++)
        if (LIKELY(set[way].handle == handle))
            return set[way].tally;
    return NULL;
}

// Writes the totals that changed since the last time.
void record_launch_counts(void);
