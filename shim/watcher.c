#include "shim/watcher.h"

#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "shim/kernels.h"
#include "shim/record.h"
#include "shim/window.h"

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

static void watch(void)
{
    pthread_setname_np(pthread_self(), "ctxtrace");
    for (uint64_t counted = 0; !wait_for(&asked, MILLISECONDS(500));) {
        window_tick();
        record_waiting_threads();
        // Counts come less often as a process ages, so that a server's trace stays small.
        if (now() - counted > now() / 60) {
            counted = now();
            record_launch_counts();
        }
        trace_flush();
        uint64_t quiet_for = now() - trace_last_write();
        if (quiet_for > SECONDS(TRACE_HEARTBEAT_SECONDS) || quiet_for > now() / 10) {
            put_cost(record_begin(RECORD_tick, now()));
            record_end(AT_ONCE);
        }
    }
    window_finish();
}

static void *run_as_own(void *work)
{
    self.own = self.depth = 1; // it holds up no call of the program's, so its time is no cost
    ((void (*)(void))work)();
    return NULL;
}

static bool start_joinable_thread(pthread_t *thread, void (*work)(void))
{
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    bool started = pthread_create(thread, NULL, run_as_own, work) == 0;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return started;
}

bool start_thread(void (*work)(void))
{
    pthread_t thread;
    return start_joinable_thread(&thread, work) && pthread_detach(thread) == 0;
}

void watcher_start(void)
{
    sem_init(&asked, 0, 0);
    if (start_joinable_thread(&watcher, watch))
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
