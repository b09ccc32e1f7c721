#include "cli/afterword.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "analysis/load/reader.h"
#include "common/run_folder.h"
#include "common/trace_file.h"
#include "util/pool.h"

const char *last_trace_of(const char *folder, pid_t pid)
{
    const char *stem = format("%s/%s.%d", folder, short_host_name(), pid), *last = NULL;
    const char *path = format("%s" TRACE_SUFFIX, stem);
    for (int serial = 2; access(path, F_OK) == 0; serial++) {
        last = path;
        path = format("%s.%d" TRACE_SUFFIX, stem, serial);
    }
    return last;
}

static int64_t microseconds_now(void)
{
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    return wall.tv_sec * 1000000 + wall.tv_nsec / 1000;
}

static void append_end(int fd, const char *trace, off_t size, const struct child_end_record *end)
{
    struct process_record process;
    struct buffer record = {0};
    int64_t age = read_process_record(trace, &process)
                      ? 0
                      : microseconds_now() - value_of(process.started_us);
    encode_record(&record, RECORD_child_end, age > 0 && age < INT64_MAX / 1000 ? age * 1000 : 0,
                  end);
    // In place of a line that a kill cut off, if there is one.
    if (ftruncate(fd, size) == 0)
        write_within_limit(fd, size, record.data, record.length);
    buffer_free(&record);
}

static bool write_end(const char *trace, const struct child_end_record *end)
{
    enum { TAIL = 256 << 10 };
    char *tail = pool_alloc(TAIL + 1);
    int fd = open(trace, O_RDWR | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return false;
    off_t size = lseek(fd, 0, SEEK_END), start = size > TAIL ? size - TAIL : 0;
    const char *last_end = pread(fd, tail, TAIL, start) > 0 ? strrchr(tail, '\n') : NULL;
    bool has_end = strstr(tail, "{\"kind\":\"exit\"") || strstr(tail, "{\"kind\":\"sandbox\"");
    if (last_end && (!has_end || value_of(end->status) == UNKNOWN))
        append_end(fd, trace, start + (last_end + 1 - tail), end);
    close(fd);
    return has_end;
}

bool note_end(const char *trace, int wait_status)
{
    return write_end(
        trace, &(struct child_end_record){
                   .status = present(WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : UNKNOWN),
                   .signal = present(WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : UNKNOWN)});
}

void note_stop(const char *trace)
{
    if (trace)
        write_end(trace, &(struct child_end_record){.stopped = true});
}

void note_untraced(const char *folder, pid_t pid, const char *program, struct reason why)
{
    struct trace_file file;
    struct buffer records = {0};
    ENCODE(&records, process, 0, .format = TRACE_FORMAT, .version = CTXTRACE_VERSION,
           .run = file_name(folder), .host = short_host_name(), .pid = present(pid),
           .started_us = present(microseconds_now()));
    ENCODE(&records, spawn, 0, .program = program, .pid = present(pid), .missed = why);
    if (trace_file_create(&file, folder, format("%s.%d.untraced", short_host_name(), pid))) {
        trace_file_append(&file, records.data, records.length);
        trace_file_close(&file);
    }
    buffer_free(&records);
}
