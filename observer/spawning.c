#include "observer/spawning.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/trace_file.h"
#include "observer/protocol.h"
#include "shim/base/base.h"

enum { STACK_BYTES = 32 << 10, CLOSE_RANGE_CALL = 436 }; // the same number on both architectures

struct launch {
    struct observer *observer;
    int socket;
    char *arguments[4], **variables;
    char program_pid[16];
    char stacks[2][STACK_BYTES] __attribute__((aligned(16)));
};

// These two share the program's memory, so they make bare system calls only.

static int become_observer(void *data)
{
    struct launch *launch = data;
    syscall(SYS_execve, launch->arguments[0], launch->arguments, launch->variables);
    return 127;
}

// A process that calls exec signals its parent when it ends, so one that never does stands between.
static int keep_observer(void *data)
{
    struct launch *launch = data;
    syscall(SYS_setsid); // Ctrl-C is for the program
    if (launch->socket != OBSERVER_SOCKET)
        syscall(SYS_dup3, launch->socket, OBSERVER_SOCKET, 0);
    syscall(SYS_fcntl, OBSERVER_SOCKET, F_SETFD, 0);
    for (int fd = 0; fd < OBSERVER_SOCKET; fd++) {
        syscall(SYS_close, fd);
        syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    }
    struct rlimit limit = {1024};
    if (syscall(CLOSE_RANGE_CALL, OBSERVER_SOCKET + 1, ~0U, 0) != 0 &&
        syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit) == 0)
        for (rlim_t fd = OBSERVER_SOCKET + 1; fd < limit.rlim_cur && fd < 1 << 20; fd++)
            syscall(SYS_close, fd);
    pid_t pid = clone(become_observer, launch->stacks[1] + STACK_BYTES,
                      CLONE_VM | CLONE_VFORK | CLONE_PARENT_SETTID | SIGCHLD, launch,
                      &launch->observer->pid);
    syscall(SYS_close, OBSERVER_SOCKET);
    if (pid > 0)
        syscall(SYS_waitid, P_PID, pid, NULL, WEXITED, NULL);
    return 0;
}

static char **variables_without_preload(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **variables = allocate((count + 1) * sizeof *variables), **next = variables;
    for (size_t i = 0; variables && i < count; i++)
        if (!starts_with(environ[i], "LD_PRELOAD="))
            *next++ = environ[i];
    return variables;
}

bool observer_start(struct observer *observer, const char *path, const char *driver_path)
{
    int sockets[2];
    struct stat status;
    struct launch *launch = allocate(sizeof *launch);
    if (!launch || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return false;
    launch->observer = observer;
    launch->socket = sockets[1];
    launch->variables = variables_without_preload();
    launch->arguments[0] = (char *)path;
    launch->arguments[1] = (char *)driver_path;
    launch->arguments[2] = launch->program_pid;
    snprintf(launch->program_pid, sizeof launch->program_pid, "%d", getpid());

    // The program's signal handlers must never run in the keeper.
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    observer->keeper = clone(keep_observer, launch->stacks[0] + STACK_BYTES, CLONE_VM, launch);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    close(sockets[1]);
    if (observer->keeper < 0) {
        close(sockets[0]);
        return false;
    }
    observer->socket = move_to_high_descriptor(sockets[0]);
    observer->socket_inode = fstat(observer->socket, &status) == 0 ? status.st_ino : 0;
    return true;
}

bool observer_is_connected(const struct observer *observer)
{
    struct stat status;
    return fstat(observer->socket, &status) == 0 && S_ISSOCK(status.st_mode) &&
           status.st_ino == observer->socket_inode;
}

void observer_reap(struct observer *observer)
{
    if (observer_is_connected(observer)) {
        if (poll(&(struct pollfd){observer->socket, POLLRDHUP}, 1, 1000) == 0 && observer->pid > 0)
            kill(observer->pid, SIGKILL);
        close(observer->socket);
    }
    observer->socket = -1;
    for (uint64_t deadline = now() + SECONDS(1);
         waitpid(observer->keeper, NULL, WNOHANG | __WCLONE) == 0 && now() < deadline;)
        usleep(100);
}
