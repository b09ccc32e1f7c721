// The life of the process: main, fork and its end.
#include <stdlib.h>
#include <unistd.h>

#include "cupti_tracer/tracer.h"
#include "shim/config.h"
#include "shim/contexts.h"
#include "shim/counter.h"
#include "shim/describe.h"
#include "shim/dispatch.h"
#include "shim/idle.h"
#include "shim/kernels.h"
#include "shim/loader.h"
#include "shim/log.h"
#include "shim/names.h"
#include "shim/objects.h"
#include "shim/process.h"
#include "shim/record.h"
#include "shim/stack.h"
#include "shim/system_calls.h"
#include "shim/watcher.h"
#include "shim/window.h"

typedef int main_function(int, char **, char **);

static main_function *program_main;
static pid_t process_id;
static __thread struct {
    struct buffer stack;
    bool prepared;
} forking __attribute__((tls_model("initial-exec")));

static int run_main(int argc, char **argv, char **variables)
{
    if (!shim_is_off) {
        KEEP_ERRNO;
        loader_snapshot();
        stack_note_main_started();
        record_begin(RECORD_main, now());
        record_end(INHERITED | AT_ONCE);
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

bool process_write_totals(void)
{
    // A signal handler may have interrupted this thread while it held one of our locks.
    if (self.locks || !trace_is_open())
        return false;
    loader_snapshot();
    record_launch_counts();
    return true;
}

static void record_exit(int status, void *unused)
{
    static _Atomic bool done;
    (void)unused;
    KEEP_ERRNO;
    if (!process_write_totals() || atomic_exchange(&done, true))
        return;
    watcher_finish();
    struct buffer *out = record_begin(RECORD_exit, now());
    put_int(out, "status", status & 0xFF);
    put_cost(out);
    record_end(AT_ONCE);
    counter_log_totals();
    log_report_command();
}

void process_enters_sandbox(void)
{
    KEEP_ERRNO;
    // A vfork child shares its parent's memory, and is about to exec.
    if (self.locks || (process_id && getpid() != process_id))
        return;
    if (config()->run_folder) // without a trace, it would seem never to have used CUDA
        trace_open();
    if (process_write_totals()) {
        window_close("the program entered a seccomp sandbox");
        watcher_finish();
        record_begin(RECORD_sandbox, now());
        record_end(AT_ONCE);
        log_line("recording stops: the program entered a seccomp sandbox.");
        log_report_command();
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

static void record_fork(unsigned delivery)
{
    put_stack(record_begin(RECORD_fork, now()), &forking.stack);
    record_end(delivery);
}

static void before_fork(void)
{
    KEEP_ERRNO;
    forking.prepared = !self.locks && !shim_is_off;
    if (!forking.prepared)
        return;
    if (trace_is_open())
        capture_stack(&forking.stack);
    objects_before_fork();
    trace_before_fork();
}

static void after_fork_in_parent(void)
{
    static _Atomic unsigned forks;
    KEEP_ERRNO;
    if (!forking.prepared)
        return;
    trace_after_fork(false);
    objects_after_fork(false);
    if (forking.stack.length && within_budget(&forks, 64))
        record_fork(AT_ONCE);
    buffer_free(&forking.stack);
}

static void after_fork_in_child(void)
{
    KEEP_ERRNO;
    if (!forking.prepared) {
        self.depth++; // our locks are in no state to be used, so pass every call through
        return;
    }
    process_id = getpid();
    base_reset_in_child();
    trace_after_fork(true);
    objects_after_fork(true);
    loader_reset_in_child();
    threads_reset_in_child();
    kernels_reset_in_child();
    counter_reset_in_child();
    contexts_reset_in_child();
    idle_reset_in_child();
    window_reset_in_child();
    cupti_reset_in_child();
    names_reset_in_child();
    system_calls_reset_in_child();
    describe_reset_in_child();
    dispatch_reset_in_child();
    record_fork(BATCHED);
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
