#include "sampler/ready.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "common/settings.h"
#include "util/pool.h"

enum { LOOKING_INTERVAL_US = 10000, COMMAND_INTERVAL_US = 100000 };

// Asks the kernel for its listening sockets, so that no connection is made. Negative if it will not
// say.
static int has_listener(uint8_t family, uint16_t port)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 request;
    } question = {
        {sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP},
        {family, IPPROTO_TCP, .idiag_states = 1 << TCP_LISTEN, .id.idiag_sport = htons(port)}};
    struct nlmsghdr answer[512];
    int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG), result = -1;
    if (send(fd, &question, sizeof question, 0) > 0 && recv(fd, answer, sizeof answer, 0) > 0 &&
        answer->nlmsg_type != NLMSG_ERROR)
        result = answer->nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(fd);
    return result;
}

static bool is_listened_on(uint16_t port)
{
    return has_listener(AF_INET, port) > 0 || has_listener(AF_INET6, port) > 0;
}

static const char *parse_port(struct ready_watch *watch)
{
    uint64_t port;
    if (!parse_count(watch->condition, &port) || !port || port > UINT16_MAX)
        return "a port is a number from 1 to 65535";
    watch->port = port;
    if (has_listener(AF_INET, watch->port) < 0)
        return "this system does not list its sockets: use cmd: instead";
    return is_listened_on(watch->port) ? "something listens on that port already" : NULL;
}

static const char *parse_pattern(struct ready_watch *watch)
{
    char *problem = pool_alloc(128);
    int error = regcomp(&watch->pattern, watch->condition, REG_EXTENDED | REG_NOSUB);
    if (error)
        regerror(error, &watch->pattern, problem, 128);
    else if (strstr(watch->condition, "\\d"))
        return "the pattern is as for grep -E, which has [0-9] and no \\d";
    return error ? problem : NULL;
}

const char *parse_ready(const char *text, struct ready_watch *watch)
{
    size_t length = strcspn(text, ":");
    *watch = (struct ready_watch){true, .condition = text + length + (text[length] == ':')};
    while (watch->by < ready_by_count &&
           strcasecmp(copy_span(text, length), ready_by_labels[watch->by]) != 0)
        watch->by++;
    if (watch->by == ready_by_count || (watch->by == READY_EXIT) != !*watch->condition)
        return "it takes " READY_HELP;
    if (watch->by == READY_FILE &&
        starts_with(watch->condition, "~/")) // the shell leaves it, after a colon
        watch->condition = join(getenv("HOME") ?: "~", "", watch->condition + 1);
    if (watch->by == READY_FILE && access(watch->condition, F_OK) == 0)
        return "that file exists already";
    if (watch->by == READY_PORT)
        return parse_port(watch);
    return watch->by == READY_LOG ? parse_pattern(watch) : NULL;
}

static bool has_come(const struct ready_watch *watch)
{
    if (watch->by == READY_FILE)
        return access(watch->condition, F_OK) == 0;
    // NOLINTNEXTLINE(cert-env33-c): the user's own command
    return watch->by == READY_PORT ? is_listened_on(watch->port) : system(watch->condition) == 0;
}

static void tell_parent(void *news)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    uint64_t nanoseconds = time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
    send(*(int *)news, &nanoseconds, sizeof nanoseconds, MSG_NOSIGNAL);
}

static void poll_until_ready(const struct ready_watch *watch, int news)
{
    int nothing = open("/dev/null", O_RDWR);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0); // so that a command that hangs can be ended with this process
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    while (!has_come(watch))
        usleep(watch->by == READY_COMMAND ? COMMAND_INTERVAL_US : LOOKING_INTERVAL_US);
    tell_parent(&news);
}

const char *start_ready_watch(struct ready_watch *watch)
{
    int news[2];
    if (!watch->is_set || watch->by == READY_EXIT)
        return NULL;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, news) != 0 ||
        (watch->by == READY_LOG && !open_relay(&watch->relay)) || (watch->watcher = fork()) < 0)
        return strerror(errno);
    if (!watch->watcher) {
        if (watch->by == READY_LOG)
            run_relay(&watch->relay, &watch->pattern, tell_parent, &news[1]);
        else
            poll_until_ready(watch, news[1]);
        _exit(0);
    }
    close(news[1]);
    watch->news = news[0];
    return NULL;
}

uint64_t take_ready_time(const struct ready_watch *watch)
{
    uint64_t time;
    return watch->watcher && recv(watch->news, &time, sizeof time, MSG_DONTWAIT) == sizeof time
               ? time
               : 0;
}

bool is_ready_after_all(const struct ready_watch *watch)
{
    return watch->by == READY_FILE && has_come(watch);
}

void finish_ready_watch(struct ready_watch *watch)
{
    if (!watch->watcher)
        return;
    if (watch->by == READY_LOG) {
        wait_for_relay(&watch->relay);
        return;
    }
    kill(-watch->watcher, SIGKILL);
    kill(watch->watcher, SIGKILL);
}
