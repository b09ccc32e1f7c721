// A thread may take a lock only if its rank comes after those of all the locks that it holds.
// Builds with CHECK_LOCK_RANKS abort otherwise.
#pragma once

#include <pthread.h>

#include "shim/base/rules.h"

enum lock_rank {
    RANK_DEVICE,
    RANK_MAINTENANCE,
    RANK_GATE,
    RANK_OBSERVER,
    RANK_BACKGROUND_WORK,
    RANK_MODULE_CALLBACK,
    RANK_LOADER, // glibc's own, which a thread may take again
    RANK_DRIVER_BINDING,
    RANK_KERNEL_NAMES,
    RANK_STREAMS,
    RANK_COUNTER,
    RANK_EXPECTED,
    RANK_REQUESTS,
    RANK_HOLDERS,
    RANK_STACKS,
    RANK_TRACE,
    RANK_THREAD_BUFFER,
    RANK_ARENA,
};

struct lock {
    enum lock_rank rank;
    pthread_mutex_t mutex; // a zeroed one is free
};

// A file's lock, which a forked child gets back free.
#define DEFINE_LOCK(name, rank)       \
    static struct lock name = {rank}; \
    static struct lock *name##_entry __attribute__((used, section("shim_locks"))) = &name

void lock(struct lock *lock);
bool lock_within(struct lock *lock, uint64_t nanoseconds);
void unlock(struct lock *lock);

// For locks of other sorts, which keep to the same order.
void note_rank_taken(enum lock_rank rank);
void note_rank_released(enum lock_rank rank);

void free_all_locks_in_child(void);

static inline void unlock_at_scope_end(struct lock *const *held)
{
    unlock(*held);
}

// To the end of the enclosing block.
#define HOLD(which) struct lock *const held AT_SCOPE_END(unlock_at_scope_end) = (lock(which), which)
