#include "cli/stopping.h"

#include <signal.h>

#include "cli/afterword.h"
#include "sampler/journal.h"
#include "sampler/sampler.h"

// The shim writes what it has twice a second, and a signal leaves it no time.
#define WRITING_NS 700000000
#define GRACE_NS 5000000000

void begin_stopping(struct stopping *stopping)
{
    stopping->ready_at = journal_now();
}

static void ask_to_end(pid_t pid, void *data)
{
    *APPEND(((struct stopping *)data)->pids, NEW(int)) = pid;
    kill(pid, SIGTERM);
}

static void end_by_force(pid_t pid, void *unused)
{
    (void)unused;
    kill(pid, SIGKILL);
}

bool go_on_stopping(struct stopping *stopping)
{
    uint64_t waited = journal_now() - stopping->ready_at;
    if (!stopping->ready_at || waited < WRITING_NS)
        return stopping->ready_at;
    if (!stopping->has_signalled) {
        stopping->has_signalled = true;
        return each_watched_process(ask_to_end, stopping);
    }
    // One that is stuck in the kernel outlasts even SIGKILL.
    return each_watched_process(waited > WRITING_NS + GRACE_NS ? end_by_force : NULL, NULL) &&
           waited < 3 * GRACE_NS;
}

void note_stopped(const struct stopping *stopping)
{
    each(pid, stopping->pids)
        note_stop(last_trace_of(stopping->folder, *pid));
}
