#include "sampler/waits.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sampler/remote.h"

#ifndef SYS_pidfd_getfd // in headers before Linux 5.6
#define SYS_pidfd_open 434
#define SYS_pidfd_getfd 438
#endif

enum subject_kind {
    NOTHING,
    DESCRIPTOR,
    FIRST_PATH,
    SECOND_PATH,
    PEER,
    POLLED,
    SELECTED,
    CHILD,
    CHILD_BY_ID,
    FUTEX
};

// A descriptor's own kind overrides the state that is given here, except for a lock.
static const struct {
    long number;
    enum thread_state state;
    enum subject_kind subject;
} system_calls[] = {
    {SYS_read, THREAD_DISK, DESCRIPTOR},
    {SYS_pread64, THREAD_DISK, DESCRIPTOR},
    {SYS_readv, THREAD_DISK, DESCRIPTOR},
    {SYS_preadv, THREAD_DISK, DESCRIPTOR},
    {SYS_write, THREAD_DISK, DESCRIPTOR},
    {SYS_pwrite64, THREAD_DISK, DESCRIPTOR},
    {SYS_writev, THREAD_DISK, DESCRIPTOR},
    {SYS_fsync, THREAD_DISK, DESCRIPTOR},
    {SYS_fdatasync, THREAD_DISK, DESCRIPTOR},
    {SYS_getdents64, THREAD_DISK, DESCRIPTOR},
    {SYS_ioctl, THREAD_DEVICE, DESCRIPTOR},
    {SYS_openat, THREAD_DISK, SECOND_PATH},
    {SYS_newfstatat, THREAD_DISK, SECOND_PATH},
    {SYS_statx, THREAD_DISK, SECOND_PATH},
    {SYS_faccessat, THREAD_DISK, SECOND_PATH},
    {SYS_execve, THREAD_DISK, FIRST_PATH},
    {SYS_recvfrom, THREAD_NETWORK, DESCRIPTOR},
    {SYS_recvmsg, THREAD_NETWORK, DESCRIPTOR},
    {SYS_sendto, THREAD_NETWORK, DESCRIPTOR},
    {SYS_sendmsg, THREAD_NETWORK, DESCRIPTOR},
    {SYS_accept, THREAD_NETWORK},
    {SYS_accept4, THREAD_NETWORK},
    {SYS_connect, THREAD_NETWORK, PEER},
    {SYS_flock, THREAD_FILE_LOCK, DESCRIPTOR},
    {SYS_fcntl, THREAD_FILE_LOCK, DESCRIPTOR},
    {SYS_nanosleep, THREAD_SLEEP},
    {SYS_clock_nanosleep, THREAD_SLEEP},
    {SYS_futex, THREAD_LOCK, FUTEX},
    {SYS_wait4, THREAD_CHILD, CHILD},
    {SYS_waitid, THREAD_CHILD, CHILD_BY_ID},
    {SYS_clone, THREAD_CHILD},
    {SYS_ppoll, THREAD_EVENTS, POLLED},
    {SYS_pselect6, THREAD_EVENTS, SELECTED},
    {SYS_epoll_pwait, THREAD_EVENTS},
    {SYS_rt_sigtimedwait, THREAD_EVENTS},
    {SYS_rt_sigsuspend, THREAD_EVENTS},
#ifdef SYS_poll
    {SYS_poll, THREAD_EVENTS, POLLED},
    {SYS_select, THREAD_EVENTS, SELECTED},
    {SYS_epoll_wait, THREAD_EVENTS},
    {SYS_pause, THREAD_EVENTS},
    {SYS_vfork, THREAD_CHILD},
    {SYS_open, THREAD_DISK, FIRST_PATH},
    {SYS_stat, THREAD_DISK, FIRST_PATH},
    {SYS_lstat, THREAD_DISK, FIRST_PATH},
    {SYS_access, THREAD_DISK, FIRST_PATH},
#endif
};

static void name_peer(const struct sockaddr_storage *peer, struct wait *wait)
{
    char host[INET6_ADDRSTRLEN + 32], port[8];
    if (peer->ss_family == AF_UNIX)
        wait->state = THREAD_PIPE;
    else if (getnameinfo((const struct sockaddr *)peer, sizeof *peer, host, sizeof host, port,
                         sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) == 0)
        snprintf(wait->subject, sizeof wait->subject,
                 peer->ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

// SO_PEERNAME answers while a connection is still being made, and only for the right size.
static void name_socket(pid_t pid, int fd, struct wait *wait)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    int process = (int)syscall(SYS_pidfd_open, pid, 0),
        copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    wait->state = THREAD_NETWORK;
    if (getsockname(copy, (struct sockaddr *)&address, &size) == 0 &&
        (address.ss_family == AF_UNIX ||
         getsockopt(copy, SOL_SOCKET, SO_PEERNAME, &address, &size) == 0))
        name_peer(&address, wait);
    close(copy);
    close(process);
}

static void name_descriptor(pid_t pid, int fd, struct wait *wait)
{
    char link[48], target[sizeof wait->subject] = "";
    struct statx status;
    snprintf(link, sizeof link, "/proc/%d/fd/%d", pid, fd);
    if (readlink(link, target, sizeof target - 1) < 0)
        return;
    if (starts_with(target, "socket:"))
        name_socket(pid, fd, wait);
    else if (*target != '/')
        wait->state = starts_with(target, "pipe:") ? THREAD_PIPE : THREAD_EVENTS;
    else if (starts_with(target, "/dev/") && !starts_with(target, "/dev/shm/"))
        wait->state = THREAD_DEVICE;
    // Without AT_STATX_DONT_SYNC, a file server that does not answer would hold this process up
    // too.
    else if (statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE, &status) == 0 &&
             S_ISFIFO(status.stx_mode))
        wait->state = THREAD_PIPE;
    if (*target == '/')
        strcpy(wait->subject, target); // NOLINT(*insecureAPI.strcpy): they are of one size
}

static void name_selected(pid_t pid, const uint64_t *arguments, struct wait *wait)
{
    uint64_t first_descriptors = 0;
    if (!arguments[0])
        wait->state = THREAD_SLEEP;
    else if (read_remote(&pid, &first_descriptors, arguments[1], sizeof first_descriptors) &&
             __builtin_popcountll(first_descriptors) == 1)
        name_descriptor(pid, __builtin_ctzll(first_descriptors), wait);
}

static void name_subject(pid_t pid, enum subject_kind kind, const uint64_t *a, struct wait *wait)
{
    struct sockaddr_storage peer = {0};
    struct pollfd polled;
    switch (kind) {
    case DESCRIPTOR:
        name_descriptor(pid, (int)a[0], wait);
        break;
    case FIRST_PATH:
    case SECOND_PATH:
        read_remote_text(pid, a[kind == SECOND_PATH], wait->subject, sizeof wait->subject);
        break;
    case PEER:
        if (a[2] <= sizeof peer && read_remote(&pid, &peer, a[1], a[2]))
            name_peer(&peer, wait);
        break;
    case POLLED:
        if (!a[1])
            wait->state = THREAD_SLEEP;
        else if (a[1] == 1 && read_remote(&pid, &polled, a[0], sizeof polled))
            name_descriptor(pid, polled.fd, wait);
        break;
    case SELECTED:
        name_selected(pid, a, wait);
        break;
    case CHILD:
    case CHILD_BY_ID:
        wait->child = (pid_t)a[kind == CHILD_BY_ID];
        break;
    case FUTEX: // pthread_join waits for as long as a word holds the thread's id
        wait->thread = a[1] & FUTEX_PRIVATE_FLAG ? 0 : (pid_t)a[2];
        break;
    default:
        break;
    }
}

void read_wait(pid_t pid, const char *line, struct wait *wait)
{
    uint64_t words[8] = {0}; // the arguments, if it is in a system call, and then sp and pc
    size_t count = 0;
    char *next;
    long number = strtol(line, &next, 10);
    *wait = (struct wait){THREAD_RUNNING};
    if (next == line) // "running"
        return;
    while (*next == ' ' && count < COUNT_OF(words))
        words[count++] = strtoull(next, &next, 16);
    wait->sp = count >= 2 ? words[count - 2] : 0;
    wait->pc = count >= 2 ? words[count - 1] : 0;
    wait->is_page_fault = number < 0;
    wait->state = number < 0 ? THREAD_DISK : THREAD_SYSTEM_CALL;
    for (size_t i = 0; i < COUNT_OF(system_calls); i++) {
        if (system_calls[i].number == number) {
            wait->state = system_calls[i].state;
            name_subject(pid, system_calls[i].subject, words, wait);
        }
    }
}
