#include "sampler/journal.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "common/format.h"
#include "common/run_folder.h"
#include "common/trace_file.h"
#include "util/pool.h"

// Past these, a stack is cut where it leaves those that are known.
enum { MOST_FRAMES = 200000, MOST_LOCATIONS = 50000 };

static struct {
    const char *path;
    int fd;
    bool has_failed;
    off_t size;
    uint64_t origin;
    struct buffer pending;
    struct map locations, frames;
    int64_t location_count, frame_count;
} journal;

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

void journal_start(const char *folder)
{
    static const char no_bytecode[] = "PYTHONDONTWRITEBYTECODE=1";
    const char *setting = getenv("PYTHONDONTWRITEBYTECODE");
    journal = (__typeof__(journal)){
        format("%s/%s.%d" SAMPLES_SUFFIX, folder, short_host_name(), getpid()), -1,
        .origin = read_clock(CLOCK_MONOTONIC)};
    JOURNAL(process, 0, .format = TRACE_FORMAT, .version = CTXTRACE_VERSION,
            .run = file_name(folder), .host = short_host_name(), .pid = present(getpid()),
            .started_us = present((int64_t)(read_clock(CLOCK_REALTIME) / 1000)),
            .environment = {no_bytecode, setting && *setting ? sizeof no_bytecode : 0});
}

uint64_t journal_time_of(uint64_t monotonic_ns)
{
    return monotonic_ns > journal.origin ? monotonic_ns - journal.origin : 0;
}

uint64_t journal_now(void)
{
    return journal_time_of(read_clock(CLOCK_MONOTONIC));
}

void journal_record(enum record_kind kind, uint64_t time, const void *fields)
{
    encode_record(&journal.pending, kind, time, fields);
}

int64_t journal_location(struct location_record location)
{
    static struct buffer key;
    key.length = 0;
    buffer_append_text(&key, location.file ?: "");
    buffer_append_text(&key, location.function ?: "");
    buffer_append_text(&key, location.module ?: "");
    buffer_append_text(&key, location.object ?: "");
    intptr_t id = (intptr_t)find_bytes(&journal.locations, key.data, key.length);
    if (id || journal.location_count == MOST_LOCATIONS)
        return id;
    location.id = ++journal.location_count;
    *map_bytes(&journal.locations, key.data, key.length) = (void *)location.id;
    journal_record(RECORD_location, 0, &location);
    return location.id;
}

int64_t journal_frame(int64_t caller, int64_t location, int line, uint64_t address)
{
    const uint64_t key[] = {caller, location, line, address};
    intptr_t id = (intptr_t)find_bytes(&journal.frames, key, sizeof key);
    if (id || !location || journal.frame_count == MOST_FRAMES)
        return id ?: caller;
    id = ++journal.frame_count;
    *map_bytes(&journal.frames, key, sizeof key) = (void *)id;
    JOURNAL(frame, 0, .id = id, .caller = caller, .location = location,
            .line = present(line ?: UNKNOWN), .address = address);
    return id;
}

void journal_close_sample(struct open_sample *open)
{
    open->is.subject = *open->subject ? open->subject : NULL;
    if (open->is.ns)
        journal_record(RECORD_sample, open->start, &open->is);
    open->start += open->is.ns;
    open->is.ns = 0;
    open->is.read_bytes = 0;
}

static bool are_alike(const struct open_sample *open, const struct sample_record *sample)
{
    return open->is.state == sample->state && open->is.stack == sample->stack &&
           value_of(open->is.tid) == value_of(sample->tid) &&
           value_of(open->is.awaited) == value_of(sample->awaited) &&
           strncmp(open->subject, sample->subject ?: "", sizeof open->subject - 1) == 0;
}

void journal_sample(struct open_sample *open, const struct sample_record *sample, uint64_t until)
{
    if (sample && are_alike(open, sample)) {
        open->is.read_bytes += sample->read_bytes;
    } else if (sample) {
        journal_close_sample(open);
        open->is = *sample;
        snprintf(open->subject, sizeof open->subject, "%s", sample->subject ?: "");
    }
    open->is.ns = until > open->start ? (int64_t)(until - open->start) : 0;
}

void journal_flush(void)
{
    if (journal.fd < 0 && !journal.has_failed)
        journal.fd = open(journal.path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    // What is written after a hole could name frames that are lost.
    journal.has_failed =
        journal.has_failed || journal.fd < 0 || journal.pending.failed ||
        !write_within_limit(journal.fd, journal.size, journal.pending.data, journal.pending.length);
    journal.size += (off_t)journal.pending.length;
    journal.pending.length = 0;
}

void journal_finish(bool keep)
{
    if (keep)
        journal_flush();
    else if (journal.fd >= 0)
        unlink(journal.path);
    close(journal.fd);
    buffer_free(&journal.pending);
}
