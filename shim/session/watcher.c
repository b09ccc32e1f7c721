#include "shim/session/watcher.h"

#include <semaphore.h>
#include <unistd.h>

#include "shim/cuda/kernels.h"
#include "shim/cuda/work.h"
#include "shim/memory/holders.h"
#include "shim/memory/uses.h"
#include "shim/output/trace.h"
#include "shim/session/window.h"

static sem_t asked;
static pthread_t watcher;
static _Atomic pid_t watched_process;

static bool wait_for(sem_t *semaphore, uint64_t nanoseconds)
{
    struct timespec deadline = deadline_after(nanoseconds);
    int result;
    do
        result = sem_timedwait(semaphore, &deadline);
    while (result != 0 && errno == EINTR);
    return result == 0;
}

static void keep_trace_current(void)
{
    static uint64_t counted;
    // Counts come less often as a process ages, so that a server's trace stays small.
    if (now() - counted > now() / 60) {
        counted = now();
        record_launch_counts();
        record_holders();
        record_work();
        record_resident_memory();
    }
    trace_flush();
    uint64_t quiet_for = now() - trace_last_write();
    if (quiet_for > SECONDS(TRACE_HEARTBEAT_SECONDS) || quiet_for > now() / 10)
        WRITE_RECORD(tick, now(), AT_ONCE, COST_SO_FAR);
}

static void watch(void)
{
    enum { LOOKS_A_TICK = 4 };
    pthread_setname_np(pthread_self(), "ctxtrace");
    for (unsigned looks = 1; !wait_for(&asked, MILLISECONDS(125)); looks++) {
        bool driver_is_held = record_waiting_threads();
        time_unawaited_work();
        if (looks % LOOKS_A_TICK)
            continue;
        if (!driver_is_held) // else this thread could get stuck too
            window_tick();
        keep_trace_current();
    }
    window_finish();
}

void watcher_start(void)
{
    sem_init(&asked, 0, 0);
    if (start_own_thread(watch, &watcher))
        watched_process = getpid();
}

void watcher_finish(void)
{
    KEEP_ERRNO;
    if (shim_is_off || !atomic_compare_exchange_strong(&watched_process, &(pid_t){getpid()}, 0))
        return;
    uint64_t start = now();
    sem_post(&asked);
    struct timespec deadline = deadline_after(SECONDS(1));
    pthread_timedjoin_np(watcher, NULL, &deadline);
    own_nanoseconds += now() - start;
}
