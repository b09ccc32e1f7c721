#include "shim/base/own_work.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/base/clock.h"
#include "shim/base/events.h"
#include "shim/base/self.h"

_Atomic uint64_t own_nanoseconds;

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

static _Atomic unsigned threads_starting, threads_started;
static _Atomic long thread_ids[8]; // the latest that started

static void *run_as_own(void *work)
{
    thread_ids[threads_started++ % COUNT_OF(thread_ids)] = syscall(SYS_gettid);
    threads_starting--;
    // It holds up no call of the program's, so its time is no cost.
    self.own = 1;
    self.depth = 1;
    ((void (*)(void))work)();
    return NULL;
}

// NOLINTNEXTLINE(*non-const-parameter): pthread_create writes it
bool start_own_thread(void (*work)(void), pthread_t *thread)
{
    sigset_t all, mask;
    pthread_t detached;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    threads_starting++;
    bool started = pthread_create(thread ?: &detached, NULL, run_as_own, work) == 0;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (!started)
        threads_starting--;
    else if (!thread)
        pthread_detach(detached);
    return started;
}

static bool has_own_thread(void)
{
    bool found = threads_starting;
    for (size_t i = 0; !found && i < COUNT_OF(thread_ids); i++)
        found = thread_ids[i] && syscall(SYS_tgkill, getpid(), (long)thread_ids[i], 0) == 0;
    return found;
}

void await_own_threads(void)
{
    for (uint64_t end = now() + SECONDS(1); has_own_thread() && now() < end;)
        usleep(200);
}

ON(forked_child)
{
    threads_starting = 0;
    own_nanoseconds = 0;
}
