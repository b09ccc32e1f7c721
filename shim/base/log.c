#include "shim/base/log.h"

#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/trace_file.h"
#include "shim/base/config.h"
#include "shim/base/self.h"

enum { MESSAGE_BYTES = 768 };

static THREAD_LOCAL struct buffer waiting_lines;

static void write_to_stderr(const char *text, size_t length)
{
    const struct stat *original = &config()->original_stderr;
    struct stat status;
    // By now descriptor 2 may be a file that the program keeps its own data in.
    if (fstat(STDERR_FILENO, &status) != 0 || status.st_dev != original->st_dev ||
        status.st_ino != original->st_ino)
        return;

    // A closed pipe must not kill a program that would never have written to it.
    sigset_t pipe_signal, mask, pending;
    sigemptyset(&pipe_signal);
    sigaddset(&pipe_signal, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_signal, &mask);
    sigpending(&pending);
    if (!write_within_limit(STDERR_FILENO, S_ISREG(status.st_mode) ? status.st_size : 0, text,
                            length) &&
        errno == EPIPE && !sigismember(&pending, SIGPIPE))
        sigtimedwait(&pipe_signal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void write_waiting_lines(void)
{
    KEEP_ERRNO;
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    // One write a line, so that a pipe keeps each whole among those of other processes.
    for (size_t at = 0, length; at < waiting_lines.length; at += length) {
        const char *line = waiting_lines.data + at;
        length = (const char *)rawmemchr(line, '\n') + 1 - line;
        write_to_stderr(line, length);
    }
    buffer_free(&waiting_lines);
    pthread_setcancelstate(cancellation, NULL);
}

__attribute__((format(printf, 1, 0))) static void print(const char *format, va_list arguments)
{
    KEEP_ERRNO;
    char message[MESSAGE_BYTES], line[1024], piece[13];
    vsnprintf(message, sizeof message, format, arguments);
    size_t length = snprintf(line, sizeof line, "ctxtrace[%d]: ", getpid());
    for (const char *next = message; *next && length < sizeof line - sizeof piece - 1;) {
        next += printable_character(next, piece);
        length = stpcpy(line + length, piece) - line;
    }
    line[length++] = '\n';
    buffer_append(&waiting_lines, line, length);
    // A full pipe blocks the writer, and under a lock that would stop the program's other threads.
    if (self.locks)
        self.when_unlocked = write_waiting_lines;
    else
        write_waiting_lines();
}

bool log_is_on(void)
{
    return !config()->quiet && !is_one_of_many(&config()->placement);
}

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (log_is_on())
        print(format, arguments);
    va_end(arguments);
}

void warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (config()->placement.local_rank <= 0)
        print(format, arguments);
    va_end(arguments);
}

void log_last_words(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    write_waiting_lines();
    va_end(arguments);
}

void log_report_command(const char *folder)
{
    if (config()->quiet || config()->placement.rank > 0)
        return;
    static char quoted[MESSAGE_BYTES];
    warn("%s: ctxtrace report %s",
         is_one_of_many(&config()->placement) ? "the job's report" : "full report",
         quote_for_shell(folder, quoted, sizeof quoted));
}
