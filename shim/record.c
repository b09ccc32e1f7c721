#include "shim/record.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shim/config.h"
#include "shim/header.h"
#include "shim/log.h"
#include "trace/run_folder.h"
#include "trace/writer.h"

enum { BATCH_BYTES = 96 << 10, MAX_HELD_BYTES = 4 << 20 };

static pthread_mutex_t trace_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic enum { WAITING, OPEN, STOPPED } state;
static struct buffer pending, history;
static size_t record_start, inherited_bytes;
static struct run_folder folder;
static bool folder_chosen;
static struct trace_file file = {.fd = -1};
static _Atomic pid_t owner;
static uint64_t forked_at, write_nanoseconds;
static _Atomic uint64_t last_write;
static _Atomic unsigned dropped;

static void stop(const char *path)
{
    if (path)
        warn("cannot write %s: %m. Recording stops; the program goes on.", path);
    state = STOPPED;
}

static void append(const void *bytes, size_t count)
{
    if (state != OPEN || !count || getpid() != owner) // _Fork and clone run no fork handlers
        return;
    int cancellation;
    uint64_t start = now();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    if (!trace_file_append(&file, bytes, count))
        stop(file.path);
    pthread_setcancelstate(cancellation, NULL);
    last_write = now();
    write_nanoseconds += last_write - start;
    self.write_nanoseconds += last_write - start;
}

static void write_pending(void)
{
    if (state == WAITING)
        return;
    append(pending.data, pending.length);
    pending.length = 0;
}

struct buffer *record_begin(enum record_kind kind, uint64_t time)
{
    lock(&trace_lock);
    record_start = pending.length;
    encode_begin(&pending, kind, time);
    return &pending;
}

void record_end(unsigned delivery)
{
    encode_end(&pending);
    if (pending.failed || (state == WAITING && pending.length > MAX_HELD_BYTES)) {
        pending.failed = false;
        pending.length = record_start;
        dropped++;
    } else if (delivery & INHERITED && history.length < MAX_HELD_BYTES) {
        buffer_append(&history, pending.data + record_start, pending.length - record_start);
    }
    if (delivery & AT_ONCE || pending.length > BATCH_BYTES)
        write_pending();
    unlock(&trace_lock);
}

bool within_budget(_Atomic unsigned *used, unsigned budget)
{
    if (*used < budget && ++*used <= budget)
        return true;
    dropped++;
    return false;
}

static bool choose_folder(const struct config *settings)
{
    if (folder_chosen)
        return true;
    if (settings->run_folder && access(settings->run_folder, W_OK) == 0) {
        snprintf(folder.path, sizeof folder.path, "%s", settings->run_folder);
        return true;
    }
    // A folder that is out of reach was named on another host, or outside a container.
    return run_folder_create(&folder, settings->output, settings->directory, &settings->placement,
                             find_run_root());
}

static void create_file(const struct config *settings)
{
    char stem[128];
    owner = getpid();
    snprintf(stem, sizeof stem, "%s.%d", short_host_name(), owner);
    folder_chosen = choose_folder(settings);
    if (!folder_chosen) {
        warn("%s. Nothing is recorded; the program goes on.", folder.error);
        stop(NULL);
        return;
    }
    if (!trace_file_create(&file, folder.path, stem)) {
        stop(file.path);
        return;
    }
    state = OPEN;
    struct buffer start = {0};
    encode_header(&start, file_name(folder.path), forked_at);
    buffer_append(&start, history.data, inherited_bytes);
    buffer_append(&start, pending.data, pending.length);
    pending.length = 0;
    append(start.data, start.length);
    buffer_free(&start);
}

void trace_open(void)
{
    if (state != WAITING)
        return;
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    const struct config *settings = config();
    lock(&trace_lock);
    if (state == WAITING) {
        OWN_WORK;
        warn_of_bad_settings();
        create_file(settings);
    }
    unlock(&trace_lock);
    pthread_setcancelstate(cancellation, NULL);
}

bool trace_is_open(void)
{
    return state == OPEN && getpid() == owner;
}

void trace_vacate_descriptor(int fd)
{
    if (fd != file.fd || fd < 0 || self.locks || shim_is_off)
        return;
    KEEP_ERRNO;
    if (getpid() != owner) { // a vfork child has descriptors of its own, but the parent's memory
        self.locks++;
        trace_file_vacate(&file, false);
        self.locks--;
        return;
    }
    HOLD(&trace_lock);
    if (fd == file.fd)
        trace_file_vacate(&file, true);
}

void trace_close(void)
{
    HOLD(&trace_lock);
    write_pending();
    if (trace_is_open())
        trace_file_close(&file);
    state = STOPPED;
}

bool trace_has_file(void)
{
    return owner && state != STOPPED;
}

void trace_append_unlocked(const struct buffer *records)
{
    struct stat status;
    int fd = trace_has_file() ? open(file.path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (fd >= 0 && fstat(fd, &status) == 0)
        write_within_limit(fd, status.st_size, records->data, records->length);
    if (fd >= 0)
        close(fd);
}

void trace_write_aside(const struct buffer *records)
{
    static struct trace_file aside;
    static atomic_flag busy;
    char stem[128];
    struct buffer text = {0};
    for (int tries = 0; atomic_flag_test_and_set(&busy); tries++)
        if (tries == 1000 || usleep(1000) != 0)
            return;
    snprintf(stem, sizeof stem, "%s.%d.untraced", short_host_name(), getpid());
    folder_chosen = choose_folder(config());
    if (folder_chosen && trace_file_create(&aside, folder.path, stem)) {
        encode_header(&text, file_name(folder.path), 0);
        buffer_append(&text, records->data, records->length);
        trace_file_append(&aside, text.data, text.length);
        trace_file_close(&aside);
    }
    buffer_free(&text);
    atomic_flag_clear(&busy);
}

const char *trace_folder(void)
{
    return folder.path;
}

void trace_flush(void)
{
    HOLD(&trace_lock);
    write_pending();
}

uint64_t trace_last_write(void)
{
    return last_write;
}

void put_cost(struct buffer *out)
{
    put_int(out, "own_ns", (int64_t)own_nanoseconds);
    put_int(out, "write_ns", (int64_t)write_nanoseconds);
    if (dropped)
        put_int(out, "dropped", dropped);
}

void record_source(const char *name, bool working, const char *detail)
{
    struct buffer *out = record_begin(RECORD_source, now());
    put_text(out, "name", name);
    put_flag(out, "working", working);
    put_text(out, "detail", detail);
    record_end(AT_ONCE | (same_text(name, "interposition") ? INHERITED : 0));
}

void trace_before_fork(void)
{
    lock(&trace_lock);
}

void trace_after_fork(bool in_child)
{
    if (in_child) {
        if (state == OPEN) {
            trace_file_close(&file);
            state = WAITING;
        }
        forked_at = now();
        inherited_bytes = history.length;
        pending.length = write_nanoseconds = 0;
        dropped = 0;
    }
    unlock(&trace_lock);
}
