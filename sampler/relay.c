#include "sampler/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum { LONGEST_LINE = 8192, CHUNK = 65536, RESIZE_INTERVAL_MS = 250 };

static void copy_window_size(const struct channel *channel)
{
    struct winsize size;
    if (ioctl(channel->target, TIOCGWINSZ, &size) == 0)
        ioctl(channel->read, TIOCSWINSZ, &size);
}

static bool open_terminal(struct channel *channel, struct termios settings)
{
    channel->read = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (channel->read < 0 || grantpt(channel->read) != 0 || unlockpt(channel->read) != 0)
        return false;
    channel->written = open(ptsname(channel->read), O_RDWR | O_NOCTTY | O_CLOEXEC);
    settings.c_oflag &= ~OPOST; // the real terminal does that
    copy_window_size(channel);
    return tcsetattr(channel->written, TCSANOW, &settings) == 0;
}

static bool open_channel(struct relay *relay, int target)
{
    struct channel *channel = &relay->channels[relay->count++];
    struct termios settings;
    int ends[2];
    channel->target = target;
    if (tcgetattr(target, &settings) == 0)
        return open_terminal(channel, settings);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *channel = (struct channel){ends[1], ends[0], target};
    return true;
}

bool open_relay(struct relay *relay)
{
    struct stat out, error;
    bool has_out = fstat(STDOUT_FILENO, &out) == 0, has_error = fstat(STDERR_FILENO, &error) == 0;
    relay->is_shared =
        has_out && has_error && out.st_dev == error.st_dev && out.st_ino == error.st_ino;
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, relay->requests) == 0 &&
           (!has_out || open_channel(relay, STDOUT_FILENO)) &&
           (!has_error || relay->is_shared || open_channel(relay, STDERR_FILENO));
}

struct search {
    const regex_t *pattern; // NULL once it has been found
    void (*on_match)(void *data);
    void *data;
    struct line {
        char text[LONGEST_LINE + 1];
        size_t length;
        bool in_escape;
    } lines[2];
};

static void try_line(struct search *search, struct line *line)
{
    line->text[line->length] = '\0';
    if (search->pattern && line->length && regexec(search->pattern, line->text, 0, NULL, 0) == 0) {
        search->pattern = NULL;
        search->on_match(search->data);
    }
}

// Colours are left out. A line that has no end yet, such as a prompt, is tried too.
static void search_in(struct search *search, struct line *line, const char *bytes, size_t count)
{
    for (const char *byte = bytes; search->pattern && byte < bytes + count; byte++) {
        if (*byte == '\n' || *byte == '\r' || line->length == LONGEST_LINE) {
            try_line(search, line);
            line->length = 0;
        }
        if (line->in_escape)
            line->in_escape = *byte == '[' || (*byte >= ' ' && *byte < '@');
        else if (*byte == '\033')
            line->in_escape = true;
        else if (*byte && *byte != '\n' && *byte != '\r')
            line->text[line->length++] = *byte;
    }
    try_line(search, line);
}

static bool write_all(int fd, const char *bytes, size_t count)
{
    while (count) {
        ssize_t written = write(fd, bytes, count);
        if (written < 0 && errno != EAGAIN)
            return false;
        if (written < 0) {
            poll(&(struct pollfd){fd, POLLOUT}, 1, -1);
            continue;
        }
        bytes += written;
        count -= written;
    }
    return true;
}

// When its reader has gone, closing the channel lets the program find that out as it would have.
static void pass_on(struct channel *channel, struct search *search, struct line *line)
{
    static char bytes[CHUNK];
    ssize_t count = read(channel->read, bytes, sizeof bytes);
    if (count > 0)
        search_in(search, line, bytes, count);
    if (count <= 0 || !write_all(channel->target, bytes, count)) {
        close(channel->read);
        channel->read = -1;
    }
}

void run_relay(struct relay *relay, const regex_t *pattern, void (*on_match)(void *data),
               void *data)
{
    enum { MOST_ROUNDS_OF_WAITING = 64 }; // a descendant may never stop writing
    static struct search search;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all,
                NULL); // the program's last words come after the signal that ends it
    search = (struct search){pattern, on_match, data};
    close(relay->requests[0]);
    for (int i = 0; i < 2; i++)
        if (i < relay->count)
            close(relay->channels[i].written);
        else
            relay->channels[i].read = -1;
    for (int rounds = 0; relay->channels[0].read >= 0 || relay->channels[1].read >= 0;) {
        struct pollfd waiting[] = {{relay->channels[0].read, POLLIN},
                                   {relay->channels[1].read, POLLIN},
                                   {relay->requests[1], POLLIN}};
        poll(waiting, 3, RESIZE_INTERVAL_MS);
        for (int i = 0; i < relay->count; i++) {
            copy_window_size(&relay->channels[i]);
            if (waiting[i].revents)
                pass_on(&relay->channels[i], &search, &search.lines[i]);
        }
        if (waiting[2].revents &&
            (!(waiting[0].revents | waiting[1].revents) || ++rounds > MOST_ROUNDS_OF_WAITING)) {
            close(relay->requests[1]);
            relay->requests[1] = -1;
        }
    }
}

void write_into_relay(const struct relay *relay)
{
    for (int i = 0; i < relay->count; i++)
        dup2(relay->channels[i].written, relay->channels[i].target);
    if (relay->is_shared)
        dup2(relay->channels[0].written, STDERR_FILENO);
}

void leave_relay(struct relay *relay)
{
    for (int i = 0; i < relay->count; i++) {
        close(relay->channels[i].written);
        close(relay->channels[i].read);
    }
    if (relay->count)
        close(relay->requests[1]);
}

void wait_for_relay(const struct relay *relay)
{
    if (!relay->count)
        return;
    shutdown(relay->requests[0], SHUT_WR);
    recv(relay->requests[0], &(char){0}, 1, 0);
    close(relay->requests[0]);
}
