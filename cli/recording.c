#include "cli/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/install.h"
#include "common/procfs.h"
#include "common/records.h"
#include "common/settings.h"
#include "report/layout/terminal.h"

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

void prepare_recording(struct recording *recording)
{
    char directory[PATH_MAX];
    const char *shim = shim_path(recording->failure_status), *preload = getenv("LD_PRELOAD");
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

void exec_command(char **command)
{
    exit(try_exec(command));
}

static int wait_forwarding(pid_t child, const sigset_t *signals)
{
    for (;;) {
        siginfo_t info;
        int status, number = sigwaitinfo(signals, &info);
        // What the terminal sends has reached the child too, as it is in our process group.
        bool from_terminal = info.si_code == SI_KERNEL && number != SIGALRM &&
                             !(number == SIGHUP && getsid(0) == getpid());
        if (number > 0 && number != SIGCHLD && !from_terminal)
            kill(child, number);
        // As PID 1 we also inherit orphans.
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == child)
                return status;
    }
}

// After exec, one pid has several traces; the last is the one that ended.
static const char *last_trace_of(const struct recording *recording, pid_t pid)
{
    const char *stem = format("%s/%s.%d", recording->folder.path, short_host_name(), pid),
               *last = NULL;
    const char *path = format("%s" TRACE_SUFFIX, stem);
    for (int serial = 2; access(path, F_OK) == 0; serial++) {
        last = path;
        path = format("%s.%d" TRACE_SUFFIX, stem, serial);
    }
    return last;
}

static void note_signal(const char *trace, int signal)
{
    struct buffer record = {0};
    ENCODE(&record, child_end, 0, .signal = present(signal));
    struct buffer text = {0};
    FILE *file = read_whole_file(trace, &text) ? fopen(trace, "r+e") : NULL;
    if (file) { // in place of a line that the kill cut off, if there is one
        const char *last_end = memrchr(text.data, '\n', text.length);
        if (last_end && ftruncate(fileno(file), last_end + 1 - text.data) == 0 &&
            fseek(file, 0, SEEK_END) == 0)
            fwrite(record.data, 1, record.length, file);
        fclose(file);
    }
    buffer_free(&record);
    buffer_free(&text);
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
    fflush(NULL);
    pid_t child = pipe2(exec_failed, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        quit(recording->failure_status, "cannot start %s: %s", command[0], strerror(errno));
    if (child == 0) {
        sigaction(SIGCHLD, &original_action, NULL);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        int status = try_exec(command);
        _exit(write(exec_failed[1], "", 1) == 1 ? status : EXIT_OWN_FAILURE);
    }
    close(exec_failed[1]);
    recording->started = read(exec_failed[0], &(char){0}, 1) == 0;
    close(exec_failed[0]);
    recording->wait_status = wait_forwarding(child, &signals);
    // A closed stderr must not change the status that we pass on.
    sigaddset(&original_mask, SIGPIPE);
    sigaddset(&original_mask, SIGXFSZ);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);

    const char *trace = last_trace_of(recording, child);
    recording->traced = trace;
    if (trace && WIFSIGNALED(recording->wait_status))
        note_signal(trace, WTERMSIG(recording->wait_status));
    rmdir(recording->folder.path); // only if it stayed empty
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
