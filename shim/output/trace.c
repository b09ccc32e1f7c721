#include "shim/output/trace.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/run_folder.h"
#include "common/run_socket.h"
#include "common/trace_file.h"
#include "shim/base/config.h"
#include "shim/base/log.h"
#include "shim/output/process_record.h"
#include "shim/output/thread_buffers.h"

enum { BATCH_BYTES = 96 << 10, MAX_HELD_BYTES = 4 << 20 };

_Atomic uint64_t trace_write_nanoseconds, records_left_out;

DEFINE_LOCK(trace_lock, RANK_TRACE);
static _Atomic enum { WAITING, OPEN, STOPPED } state;
static struct buffer pending, history; // not yet written; to be repeated by a forked child
static size_t inherited_bytes;
static bool lost_a_record, history_is_cut;
static struct run_folder folder;
static bool folder_chosen;
static struct trace_file file = {.fd = -1};
static _Atomic pid_t owner;
static uint64_t forked_at;
static _Atomic uint64_t last_write;

static void tell_run_of_loss(void)
{
    KEEP_ERRNO;
    if (config()->run_folder)
        send_plea(config()->run_folder, program_invocation_name);
}

static void stop(const char *path)
{
    tell_run_of_loss();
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
    trace_write_nanoseconds += last_write - start;
    self.write_nanoseconds += last_write - start;
}

// Nobody knows what the lost record held.
static void end_all_coverage(void)
{
    for (enum evidence kind = EVIDENCE_OTHER + 1; kind < evidence_count; kind++)
        ENCODE(&pending, coverage_end, now(), .evidence = kind, .why = BECAUSE(OUT_OF_MEMORY));
}

static void write_pending(void)
{
    if (state == WAITING)
        return;
    lost_a_record |= pending.failed;
    pending.failed = false;
    if (lost_a_record)
        end_all_coverage();
    lost_a_record = false;
    append(pending.data, pending.length);
    pending.length = 0;
}

void trace_flush(void)
{
    HOLD(&trace_lock);
    gather_thread_buffers(&pending);
    write_pending();
}

static void keep_for_children(size_t start)
{
    history_is_cut |= history.length >= MAX_HELD_BYTES || history.failed;
    if (!history_is_cut)
        buffer_append(&history, pending.data + start, pending.length - start);
}

void write_record(enum record_kind kind, uint64_t time, unsigned delivery, const void *fields)
{
    size_t buffered = delivery == ROUTINE ? buffer_in_thread(kind, time, fields) : 0;
    if (buffered > BATCH_BYTES)
        trace_flush();
    if (buffered)
        return;
    HOLD(&trace_lock);
    if (delivery & AT_ONCE)
        gather_thread_buffers(&pending);
    size_t start = pending.length;
    encode_record(&pending, kind, time, fields);
    if (pending.failed || (state == WAITING && pending.length > MAX_HELD_BYTES)) {
        pending.failed = false;
        pending.length = start;
        lost_a_record = true;
        records_left_out++;
    } else if (delivery & INHERITED) {
        keep_for_children(start);
    }
    if (delivery & AT_ONCE || pending.length > BATCH_BYTES)
        write_pending();
}

static bool choose_folder(const struct config *settings)
{
    if (folder_chosen)
        return true;
    if (settings->run_folder && access(settings->run_folder, W_OK) != 0) {
        tell_run_of_loss();
    } else if (settings->run_folder) {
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
    encode_process_record(&start, file_name(folder.path), forked_at);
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
        for (const char *const *problem = settings->problems; *problem; problem++)
            warn("%s", *problem);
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
    trace_flush();
    HOLD(&trace_lock);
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
    bool written = folder_chosen && trace_file_create(&aside, folder.path, stem);
    if (written) {
        encode_process_record(&text, file_name(folder.path), 0);
        buffer_append(&text, records->data, records->length);
        written = trace_file_append(&aside, text.data, text.length);
        trace_file_close(&aside);
    }
    if (!written)
        tell_run_of_loss();
    buffer_free(&text);
    atomic_flag_clear(&busy);
}

const char *trace_folder(void)
{
    return folder.path;
}

uint64_t trace_last_write(void)
{
    return last_write;
}

ON(before_fork)
{
    lock(&trace_lock);
}

ON(forked_parent)
{
    unlock(&trace_lock);
}

ON(forked_child)
{
    note_rank_released(RANK_TRACE);
    if (state == OPEN) {
        HOLD(&trace_lock); // so that closing the descriptor does not move it
        trace_file_close(&file);
        state = WAITING;
    }
    forked_at = now();
    inherited_bytes = history.length;
    lost_a_record = history_is_cut;
    pending.length = 0;
    trace_write_nanoseconds = 0;
    records_left_out = 0;
}
