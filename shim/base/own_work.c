#include "shim/base/own_work.h"

#include <signal.h>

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

static void *run_as_own(void *work)
{
    // It holds up no call of the program's, so its time is no cost.
    self.own = 1;
    self.depth = 1;
    ((void (*)(void))work)();
    return NULL;
}

bool start_own_thread(void (*work)(void), pthread_t *thread)
{
    sigset_t all, mask;
    pthread_t detached;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    bool started = pthread_create(thread ?: &detached, NULL, run_as_own, work) == 0;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (started && !thread)
        pthread_detach(detached);
    return started;
}

ON(forked_child)
{
    own_nanoseconds = 0;
}
