#include "cli/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/afterword.h"
#include "cli/install.h"
#include "cli/stopping.h"
#include "common/procfs.h"
#include "common/run_socket.h"
#include "common/settings.h"
#include "report/layout/terminal.h"
#include "sampler/journal.h"
#include "sampler/sampler.h"

void set_window(const struct recording *recording, const char *text)
{
    if (!parse_window(text, &(struct window_limit){0}))
        quit(recording->failure_status, "--window takes " WINDOW_HELP ", not '%s'", text);
    setenv(ENV_WINDOW, text, 1);
}

void set_names(const struct recording *recording, const char *text)
{
    if (!parse_names(text, &(enum names_mode){0}))
        quit(recording->failure_status, "--names takes no value, or =all, not '%s'", text);
    setenv(ENV_NAMES, text ?: "1", 1);
}

void set_ready(struct recording *recording, const char *text)
{
    const char *problem = parse_ready(text, &recording->ready);
    if (problem)
        quit(recording->failure_status, "--ready '%s': %s", text, problem);
}

static void start_waiting_for_ready(struct recording *recording)
{
    if (recording->stops_at_ready &&
        (!recording->ready.is_set || recording->ready.by == READY_EXIT))
        quit(recording->failure_status, "--stop needs --ready with log:, file:, port: or cmd:");
    fflush(NULL);
    const char *problem = start_ready_watch(&recording->ready);
    if (problem)
        quit(recording->failure_status, "cannot watch for --ready: %s", problem);
}

void prepare_recording(struct recording *recording)
{
    char directory[PATH_MAX];
    const char *shim = shim_path(recording->failure_status), *preload = getenv("LD_PRELOAD");
    start_waiting_for_ready(recording);
    placement_read(&recording->placement);
    if (!run_folder_create(&recording->folder, recording->output ?: getenv(ENV_OUTPUT),
                           getcwd(directory, sizeof directory) ?: ".", &recording->placement,
                           getpid()))
        quit(recording->failure_status, "%s", recording->folder.error);
    if (!preload || !strstr(preload, SHIM_FILE))
        setenv("LD_PRELOAD", join(shim, ":", preload && *preload ? preload : NULL), 1);
    if (recording->output)
        setenv(ENV_OUTPUT, recording->output, 1); // for ranks on hosts that cannot see the folder
    setenv(ENV_RUN_FOLDER, recording->folder.path, 1);
    setenv(ENV_QUIET, "1", 0);
}

static int try_exec(char **command)
{
    setenv(ENV_ROOT_PID, format("%d", getpid()), 1);
    execvp(command[0], command);
    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    complain("cannot run %s: %s", command[0], strerror(errno));
    return status;
}

static void journal_ready(const struct ready_watch *ready, uint64_t time, bool reached)
{
    // A command may hold a secret.
    JOURNAL(ready, time, .by = ready->by,
            .condition = ready->by == READY_COMMAND ? NULL : ready->condition, .reached = reached);
}

// Whether it has just come.
static bool notice_ready(struct recording *recording)
{
    uint64_t time = take_ready_time(&recording->ready);
    if (time) {
        journal_ready(&recording->ready, journal_time_of(time), true);
        sampler_note_ready();
        recording->was_ready = true;
    }
    return time;
}

// Waits for a signal, and passes it on unless the child has had it too.
static void forward_signal(pid_t child, const sigset_t *signals, uint64_t patience)
{
    siginfo_t info = {0};
    int number = sigtimedwait(
        signals, &info,
        &(struct timespec){(time_t)(patience / 1000000000), (long)(patience % 1000000000)});
    // What the terminal sends has reached the child too, as it is in our process group.
    bool from_terminal = info.si_code == SI_KERNEL && number != SIGALRM &&
                         !(number == SIGHUP && getsid(0) == getpid());
    if (number > 0 && number != SIGCHLD && !from_terminal)
        kill(child, number);
}

// `last` gets what /proc said of the child just before it was reaped. We inherit orphans too.
static bool reap(pid_t child, int *status, struct process_stat *last)
{
    for (siginfo_t info = {0};
         waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid;) {
        if (info.si_pid == child)
            read_process_stat(child, last);
        if (waitpid(info.si_pid, info.si_pid == child ? status : NULL, 0) == child)
            return true;
    }
    return false;
}

// Returns once the child has ended, or has been stopped with all its descendants.
static void watch_command(struct recording *recording, pid_t child, const sigset_t *signals,
                          struct process_stat *last)
{
    struct stopping stopping = {recording->folder.path};
    bool has_ended = false;
    for (;;) {
        uint64_t patience = sampler_tick();
        if (notice_ready(recording) && recording->stops_at_ready)
            begin_stopping(&stopping);
        bool is_stopping = go_on_stopping(&stopping);
        if (has_ended && !is_stopping)
            break;
        forward_signal(child, signals,
                       is_stopping && patience > STOPPING_INTERVAL_NS ? STOPPING_INTERVAL_NS
                                                                      : patience);
        has_ended = reap(child, &recording->wait_status, last) || has_ended;
        if (has_ended && !stopping.has_signalled)
            break;
    }
    recording->was_stopped = stopping.has_signalled;
    if (recording->was_stopped)
        recording->wait_status = 0;
    note_stopped(&stopping);
}

// They have become our children. Those that still run at the end are left running.
static void wait_for_stragglers(const char *folder)
{
    enum { STEP_US = 5000 };
    for (int steps = 0; steps < STRAGGLER_SECONDS * 1000000 / STEP_US;) {
        pid_t ended = waitpid(-1, NULL, WNOHANG);
        if (ended < 0)
            return;
        steps += !ended && usleep(STEP_US) == 0;
    }
    note_untraced(folder, getpid(), "a descendant of the command",
                  BECAUSE(OUTLIVED, NUMBER_AS_DETAIL(STRAGGLER_SECONDS)));
}

static void write_afterword(struct recording *recording, pid_t child, const char *program,
                            bool has_reaped, int socket)
{
    enum { MOST_PLEAS = 1000 };
    const char *folder = recording->folder.path, *trace = last_trace_of(folder, child);
    recording->traced = trace;
    sampler_finish(recording->wait_status, trace);
    // Go ends a process, and starts its children, with bare system calls.
    if (trace && !recording->was_stopped && !note_end(trace, recording->wait_status) &&
        WIFEXITED(recording->wait_status) && has_reaped)
        note_untraced(folder, child, format("a child of %s", program), BECAUSE(STARTED_UNSEEN));
    if (recording->waits_for_all)
        wait_for_stragglers(folder);
    struct plea plea;
    struct map noted = {0};
    for (int count = 0; count < MOST_PLEAS && receive_plea(socket, &plea); count++) {
        if (!find_number(&noted, plea.pid))
            note_untraced(folder, plea.pid, plea.program, BECAUSE(CANNOT_WRITE));
        *map_number(&noted, plea.pid) = recording;
    }
    close(socket);
    rmdir(folder); // only if it stayed empty
}

void record_command(struct recording *recording, char **command)
{
    static const int left_alone[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    sigset_t signals, original_mask;
    struct sigaction original_action;
    int exec_failed[2];
    sigfillset(&signals);
    for (size_t i = 0; i < COUNT_OF(left_alone); i++)
        sigdelset(&signals, left_alone[i]);
    sigprocmask(SIG_BLOCK, &signals, &original_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_action);
    int socket = listen_for_pleas(recording->folder.path);
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 && recording->waits_for_all)
        note_untraced(recording->folder.path, getpid(), "any descendant that outlives its parent",
                      BECAUSE(NO_ADOPTION));
    fflush(NULL);
    sampler_start(recording->folder.path);
    if (recording->ready.is_set)
        journal_ready(&recording->ready, 0, false);
    pid_t child = pipe2(exec_failed, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        quit(recording->failure_status, "cannot start %s: %s", command[0], strerror(errno));
    if (child == 0) {
        sigaction(SIGCHLD, &original_action, NULL);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        write_into_relay(&recording->ready.relay);
        int status = try_exec(command);
        _exit(write(exec_failed[1], "", 1) == 1 ? status : EXIT_OWN_FAILURE);
    }
    close(exec_failed[1]);
    leave_relay(&recording->ready.relay);
    recording->started = read(exec_failed[0], &(char){0}, 1) == 0;
    close(exec_failed[0]);
    struct process_stat last = {0};
    sampler_watch(child, recording->ready.watcher);
    watch_command(recording, child, &signals, &last);
    finish_ready_watch(&recording->ready);
    notice_ready(recording);
    if (!recording->was_ready && is_ready_after_all(&recording->ready))
        journal_ready(&recording->ready, journal_now(), true);
    // A closed stderr must not change the status that we pass on.
    sigaddset(&original_mask, SIGPIPE);
    sigaddset(&original_mask, SIGXFSZ);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);

    write_afterword(recording, child, command[0], last.has_reaped, socket);
}

void pass_on_status(int wait_status)
{
    fflush(NULL);
    if (!WIFSIGNALED(wait_status))
        exit(WEXITSTATUS(wait_status));
    int number = WTERMSIG(wait_status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    setrlimit(RLIMIT_CORE,
              &(struct rlimit){0, 0}); // the program's core file is the one that matters
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    exit(128 + number); // PID 1 cannot signal itself
}

const char *near_path(const char *path)
{
    char directory[PATH_MAX];
    const char *prefix = getcwd(directory, sizeof directory) ? format("%s/", directory) : NULL;
    return prefix && starts_with(path, prefix) && path[strlen(prefix)] != '-'
               ? path + strlen(prefix)
               : path;
}
