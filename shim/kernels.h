// Names the application's kernels, and counts their launches after the window.
#pragma once

#include "shim/threads.h"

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

// Rises when a module is unloaded, because its handles may come back as other kernels.
extern _Atomic unsigned kernel_generation;

// A launch takes either a CUkernel or a CUfunction. Asking the driver which would fail for one of
// them, and tools such as compute-sanitizer report that against the program.
void note_library_kernel(CUkernel kernel);
bool is_library_kernel(const void *handle);

// NULL if memory ran out.
struct function *function_named(const char *name);

struct tally *look_up_tally(struct thread *thread, CUfunction handle);

// This thread's counters for a kernel, or NULL if memory ran out. `handle` may be NULL.
static inline struct tally *kernel_tally(struct thread *thread, CUfunction handle)
{
    bool same =
        handle == thread->last_kernel && thread->last_tally &&
        thread->kernel_generation == atomic_load_explicit(&kernel_generation, memory_order_relaxed);
    return same ? thread->last_tally : look_up_tally(thread, handle);
}

// Writes the totals that changed since the last time.
void record_launch_counts(void);
void kernels_reset_in_child(void);
