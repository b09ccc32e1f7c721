// What each thread counts for itself, so that a launch after the window takes no shared lock.
#pragma once

#include "shim/base/per_thread.h"
#include "shim/cuda/call.h"

enum outcome { LAUNCHED, FAILED, CAPTURED, OUTCOME_COUNT };

// Only the owner writes a thread's counters. Others read them, so they are atomic, but relaxed.
struct thread {
    struct per_thread link;
    const struct entry_point *_Atomic calling;
    _Atomic uint64_t calls;
    struct tally_cache *_Atomic tallies;
    unsigned kernel_generation;
    struct {
        _Atomic uint64_t ids, calls, opaque_calls, foreign_ids, without_rule;
    } late[MAX_DEVICES];       // after the window
    struct call *_Atomic call; // the recorded call that it is in
    _Atomic uint64_t graph_launches;
    uint64_t watched_call, watched_since; // the watcher's own notes
    _Atomic bool reported_waiting;
    _Atomic bool is_programs; // the program itself has made a call on it
    uint64_t suspected_call;
};

// Sums over all threads, for one device.
struct late_totals {
    uint64_t ids, calls, opaque_calls, foreign_ids, without_rule;
    bool others_in_driver;
};

extern struct per_thread_list all_threads;
#define each_thread(name) each_state(struct thread, name, all_threads)

struct late_totals late_totals(int device);

// Safe to use while holding the observer's lock, which a thread takes before it leaves its call.
struct call *call_in_thread(uint32_t tid);

// Waits that long, and says whether any thread is still in the call that it was in.
// Synchronisations do not count, because they may rightly take any time.
bool a_call_outlasts(unsigned seconds);

// Records each thread that has stayed in one call since the last time. Says whether one is in a
// call that does not wait for the GPU, where it may hold the driver's locks.
bool record_waiting_threads(void);
void record_end_of_wait(struct thread *thread);

// No other thread of the program has ever made an intercepted call.
bool is_only_caller(void);

static inline struct thread *current_thread(void)
{
    return self.thread ?: adopt_state(&all_threads, &self.thread);
}

static inline void add(_Atomic uint64_t *counter, uint64_t amount)
{
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

static inline void set_calling(struct thread *thread, const struct entry_point *entry)
{
    if (entry)
        add(&thread->calls, 1);
    atomic_store_explicit(&thread->calling, entry, memory_order_release);
    if (!entry && !LIKELY(!atomic_load_explicit(&thread->reported_waiting, memory_order_relaxed)))
        record_end_of_wait(thread);
}
