// Time, memory and locks for the rest of the shim.
#include "shim/shim.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

__thread struct thread_self self;
_Atomic uint64_t own_nanoseconds;
_Atomic bool shim_is_off;

static pthread_mutex_t arena_lock = PTHREAD_MUTEX_INITIALIZER;
static char first_chunk[32 << 10] __attribute__((aligned(64)));
static char *arena = first_chunk;
static size_t arena_left = sizeof first_chunk;

uint64_t now(void)
{
    static _Atomic uint64_t origin;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    uint64_t nanoseconds = SECONDS(time.tv_sec) + time.tv_nsec;
    if (!origin)
        atomic_compare_exchange_strong(&origin, &(uint64_t){0}, nanoseconds - 1);
    return nanoseconds > origin ? nanoseconds - origin : 1; // so that 0 can mean "not yet"
}

int thread_id(void)
{
    if (!self.tid)
        self.tid = (int)syscall(SYS_gettid);
    return self.tid;
}

void *allocate(size_t size)
{
    enum { CHUNK = 256 << 10, CACHE_LINE = 64 }; // threads' counters must not share a line
    size = (size + CACHE_LINE - 1) & ~(size_t)(CACHE_LINE - 1);
    HOLD(&arena_lock);
    if (size > arena_left) {
        size_t chunk_size = size > CHUNK ? size : CHUNK;
        char *chunk =
            mmap(NULL, chunk_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (chunk == MAP_FAILED)
            return NULL;
        arena = chunk;
        arena_left = chunk_size;
    }
    arena += size;
    arena_left -= size;
    return arena - size;
}

const char *copy_text(const char *text)
{
    char *copy = text ? allocate(strlen(text) + 1) : NULL;
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

void lock(pthread_mutex_t *mutex)
{
    self.locks++;
    pthread_mutex_lock(mutex);
}

struct timespec deadline_after(uint64_t nanoseconds)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    nanoseconds += time.tv_nsec;
    return (struct timespec){time.tv_sec + (time_t)(nanoseconds / SECONDS(1)),
                             (long)(nanoseconds % SECONDS(1))};
}

bool lock_within(pthread_mutex_t *mutex, uint64_t nanoseconds)
{
    struct timespec deadline = deadline_after(nanoseconds);
    self.locks++;
    if ((nanoseconds ? pthread_mutex_timedlock(mutex, &deadline) : pthread_mutex_trylock(mutex)) ==
        0)
        return true;
    self.locks--;
    return false;
}

void unlock(pthread_mutex_t *mutex)
{
    void (*work)(void) = self.when_unlocked;
    pthread_mutex_unlock(mutex);
    if (!--self.locks && work) {
        self.when_unlocked = NULL;
        work();
    }
}

uint64_t begin_own_work(void)
{
    self.depth++;
    return self.own++ ? 0 : now();
}

void end_own_work(const uint64_t *start)
{
    self.depth--;
    if (!--self.own)
        own_nanoseconds += now() - *start;
}

void base_reset_in_child(void)
{
    pthread_mutex_init(&arena_lock, NULL);
    arena_left = 0; // another thread may have been halfway through allocate
    own_nanoseconds = 0;
    self.tid = 0;
    self.thread = NULL;
}
