#include "shim/base/locks.h"

#include <stdio.h>
#include <stdlib.h>

#include "shim/base/clock.h"
#include "shim/base/self.h"

#ifdef CHECK_LOCK_RANKS
static THREAD_LOCAL unsigned char held_of_rank[RANK_ARENA + 1];

void note_rank_taken(enum lock_rank rank)
{
    bool again = rank == RANK_LOADER && held_of_rank[rank];
    for (unsigned held = rank; !again && held < COUNT_OF(held_of_rank); held++) {
        if (held_of_rank[held]) {
            dprintf(2, "ctxtrace: took a lock of rank %d while holding rank %u\n", rank, held);
            abort();
        }
    }
    held_of_rank[rank]++;
}

void note_rank_released(enum lock_rank rank)
{
    held_of_rank[rank]--;
}
#else
void note_rank_taken(enum lock_rank rank __attribute__((unused)))
{
}

void note_rank_released(enum lock_rank rank __attribute__((unused)))
{
}
#endif

void lock(struct lock *lock)
{
    note_rank_taken(lock->rank);
    self.locks++;
    pthread_mutex_lock(&lock->mutex);
}

bool lock_within(struct lock *lock, uint64_t nanoseconds)
{
    self.locks++;
    bool taken = pthread_mutex_trylock(&lock->mutex) == 0;
    if (!taken && nanoseconds) {
        struct timespec deadline = deadline_after(nanoseconds);
        taken = pthread_mutex_timedlock(&lock->mutex, &deadline) == 0;
    }
    if (taken)
        note_rank_taken(lock->rank);
    else
        self.locks--;
    return taken;
}

void unlock(struct lock *lock)
{
    void (*work)(void) = self.when_unlocked;
    pthread_mutex_unlock(&lock->mutex);
    note_rank_released(lock->rank);
    if (!--self.locks && work) {
        self.when_unlocked = NULL;
        work();
    }
}

void free_all_locks_in_child(void)
{
    // NOLINTNEXTLINE(*reserved-identifier): the linker defines them
    extern struct lock *__start_shim_locks[] HIDDEN_SYMBOL, *__stop_shim_locks[] HIDDEN_SYMBOL;
    for (struct lock **lock = __start_shim_locks; lock < __stop_shim_locks; lock++)
        pthread_mutex_init(&(*lock)->mutex, NULL);
    self.locks = 0;
}
