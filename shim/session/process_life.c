#include "shim/session/process_life.h"

#include <stdlib.h>
#include <unistd.h>

#include "shim/base/config.h"
#include "shim/base/log.h"
#include "shim/base/objects.h"
#include "shim/count/counter.h"
#include "shim/host/loader.h"
#include "shim/output/coverage.h"
#include "shim/output/trace.h"
#include "shim/session/sources.h"
#include "shim/session/watcher.h"

typedef int main_function(int, char **, char **);

static main_function *program_main;
static pid_t process_id;
static THREAD_LOCAL struct {
    struct stack stack;
    bool prepared, is_recorded;
} forking;

static int run_main(int argc, char **argv, char **variables)
{
    if (!shim_is_off) {
        KEEP_ERRNO;
        loader_snapshot();
        main_has_started = true;
        WRITE_RECORD(main, now(), INHERITED | AT_ONCE, .tid = present(thread_id()));
    }
    return program_main(argc, argv, variables);
}

// NOLINTBEGIN(*reserved-identifier)
EXPORT int __libc_start_main(main_function *main, int argc, char **argv, void *init, void *fini,
                             void *loader_fini, void *stack_end);
EXPORT int __libc_start_main(main_function *main, int argc, char **argv, void *init, void *fini,
                             void *loader_fini, void *stack_end)
{
    program_main = main;
    return NEXT(__libc_start_main)(run_main, argc, argv, init, fini, loader_fini, stack_end);
}
// NOLINTEND(*reserved-identifier)

static void record_exit(int status, void *unused)
{
    static _Atomic bool done;
    (void)unused;
    KEEP_ERRNO;
    if (!record_totals() || atomic_exchange(&done, true))
        return;
    watcher_finish();
    WRITE_RECORD(exit, now(), AT_ONCE, .status = present(status & 0xFF), COST_SO_FAR);
    counter_log_totals();
    log_report_command(trace_folder());
}

void process_enters_sandbox(void)
{
    KEEP_ERRNO;
    // A vfork child shares its parent's memory, and is about to exec.
    if (self.locks || (process_id && getpid() != process_id))
        return;
    if (config()->run_folder) // without a trace, it would seem never to have used CUDA
        trace_open();
    if (record_totals()) {
        stop_sources(BECAUSE(SANDBOX));
        watcher_finish();
        await_own_threads(); // the filter may forbid what a thread does as it ends
        WRITE_RECORD(sandbox, now(), AT_ONCE, COST_SO_FAR);
        log_line("recording stops: the program entered a seccomp sandbox.");
        log_report_command(trace_folder());
    }
    trace_close();
    shim_is_off = true;
}

// Python's multiprocessing workers all end this way.
EXPORT void _exit(int status)
{
    record_exit(status, NULL);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

static void before_fork(void)
{
    KEEP_ERRNO;
    forking.prepared = !self.locks && !shim_is_off;
    if (!forking.prepared)
        return;
    forking.is_recorded = trace_is_open();
    forking.stack = forking.is_recorded ? record_stack() : (struct stack){0};
    ANNOUNCE(before_fork, NULL);
}

static void after_fork_in_parent(void)
{
    static _Atomic unsigned forks;
    KEEP_ERRNO;
    if (!forking.prepared)
        return;
    ANNOUNCE(forked_parent, NULL);
    if (forking.is_recorded && within_budget(&forks, 64, 0))
        WRITE_RECORD(fork, now(), AT_ONCE, WITH_STACK(forking.stack));
}

static void after_fork_in_child(void)
{
    KEEP_ERRNO;
    if (!forking.prepared) {
        self.depth++; // our locks are in no state to be used, so pass every call through
        return;
    }
    process_id = getpid();
    free_all_locks_in_child();
    ANNOUNCE(forked_child, NULL);
    WRITE_RECORD(fork, now(), BATCHED, WITH_STACK(forking.stack));
}

__attribute__((constructor)) static void start_shim(void)
{
    KEEP_ERRNO;
    if (shim_is_off)
        return;
    process_id = getpid();
    // Registered before the loader's own handler, so it runs after every destructor.
    on_exit(record_exit, NULL);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    loader_snapshot();
    if (config()->is_root)
        trace_open();
}

// gcc's AddressSanitizer otherwise refuses to start behind any preload.
// NOLINTBEGIN(*reserved-identifier)
EXPORT const char *__asan_default_options(void);
EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
// NOLINTEND(*reserved-identifier)
