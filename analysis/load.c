#include "analysis/load.h"

#include <time.h>

#include "analysis/attribution.h"
#include "analysis/launches.h"
#include "analysis/libraries.h"
#include "analysis/modules.h"
#include "trace/procfs.h"
#include "trace/reader.h"

static void load_header(struct loading *loading, const json_t *header)
{
    struct process *process = loading->process;
    process->host = text_of(header, "host") ?: "";
    process->pid = number_of(header, "pid");
    process->parent = number_of(header, "parent");
    process->rank = number_of(header, "rank");
    process->size = number_of(header, "size");
    process->started_us = number_of(header, "started_us");
    process->forked_at = number_of(header, "forked_at");
    process->window_operations = number_of(header, "window");
    process->window_ns = number_of(header, "window_ns");
    process->variables = json_incref(json_object_get(header, "variables"));
    const json_t *command = json_object_get(header, "command");
    each_element(word, command) APPEND(process->command, copy(json_string_value(word) ?: ""));
    loading->pid_space = address_of(header, "pid_space");
    loading->start_ticks = number_of(header, "start_ticks");
    // A forked child keeps its parent's clock.
    if (loading->until != UNKNOWN && process->forked_at != UNKNOWN)
        loading->until += process->forked_at;
}

static void load_life_record(struct process *process, enum record_kind kind, const json_t *record)
{
    if (kind == RECORD_exit) {
        process->state = PROCESS_EXITED;
        process->status = number_of(record, "status");
    } else if (kind == RECORD_exec) {
        process->state = PROCESS_REPLACED;
    } else if (kind == RECORD_call && process->state == PROCESS_REPLACED) { // the exec failed
        process->state = PROCESS_RUNNING;
    } else if (kind == RECORD_sandbox) {
        process->state = PROCESS_SANDBOXED;
    } else if (kind == RECORD_child_end) {
        process->state = PROCESS_KILLED;
        process->signal = number_of(record, "signal");
    }
    if (kind == RECORD_exit || kind == RECORD_tick) {
        process->own_ns = number_of(record, "own_ns");
        process->write_ns = number_of(record, "write_ns");
        process->dropped = number_of(record, "dropped");
    }
}

// These tell of an earlier call, whenever they were written.
static bool describes_a_call(enum record_kind kind)
{
    return kind == RECORD_process || kind == RECORD_function || kind == RECORD_internal ||
           kind == RECORD_ids || kind == RECORD_gpu_time || kind == RECORD_system_calls ||
           kind == RECORD_count;
}

static bool load_record(enum record_kind kind, const json_t *record, void *data)
{
    struct loading *loading = data;
    struct process *process = loading->process;
    loading->time = number_of(record, "t") < 0 ? process->last_time : number_of(record, "t");
    if (loading->time > process->last_time)
        process->last_time = loading->time;
    loading->past_until = loading->until != UNKNOWN && loading->time > loading->until;
    load_life_record(process, kind, record);
    if (kind == RECORD_process)
        load_header(loading, record);
    else if (!loading->past_until || describes_a_call(kind))
        (void)(load_host_record(loading, kind, record) || load_cuda_record(loading, kind, record));
    return true;
}

static int64_t age_of(const struct process *process)
{
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    int64_t microseconds = wall.tv_sec * 1000000 + wall.tv_nsec / 1000 - process->started_us;
    return microseconds < 0
               ? 0
               : (microseconds < INT64_MAX / 2000 ? microseconds : INT64_MAX / 2000) * 1000;
}

// A trace with no last record is of a process that either still runs or was killed.
static void judge_state(const struct loading *loading)
{
    static uint64_t here;
    struct process *process = loading->process;
    int64_t covered = process->last_time;
    if (process->state == PROCESS_RUNNING) {
        struct process_stat stat;
        bool alive;
        here = here ?: pid_space_id();
        if (loading->pid_space == here) {
            alive = read_process_stat((pid_t)process->pid, &stat) &&
                    (int64_t)stat.start_ticks == loading->start_ticks && stat.state != 'Z';
            if (alive && age_of(process) - 1000000000 > covered) // a second may wait to be written
                covered = age_of(process) - 1000000000;
        } else {
            int64_t beat = process->last_time / 10 < TRACE_HEARTBEAT_SECONDS * 1000000000L
                               ? process->last_time / 10
                               : TRACE_HEARTBEAT_SECONDS * 1000000000L;
            alive = age_of(process) - process->last_time < 2 * beat + 5000000000;
        }
        process->state = alive ? PROCESS_RUNNING : PROCESS_KILLED;
    }
    bool ended = process->state == PROCESS_EXITED || process->state == PROCESS_REPLACED;
    process->complete = !process->damaged_lines &&
                        (ended || (loading->until != UNKNOWN && covered >= loading->until));
    process->last_time = covered;
}

struct process *load_process(const char *path, const struct load_options *options,
                             const char **problem)
{
    struct process *process = NEW(struct process);
    *process = (struct process){
        .resolver = options->resolver,
        .trace_path = path,
        .status = UNKNOWN,
        .signal = UNKNOWN,
        .main_time = UNKNOWN,
        .own_ns = UNKNOWN,
        .write_ns = UNKNOWN,
        .cuda_version = UNKNOWN,
        .window_end = UNKNOWN,
        .names_end = UNKNOWN,
    };
    struct loading loading = {.process = process, .until = options->until};
    struct trace_reading reading = read_trace_file(path, load_record, &loading);
    finish_cuda_records(&loading);
    *problem = reading.problem;
    if (*problem) {
        release_process(process);
        return NULL;
    }
    process->damaged_lines = reading.damaged_lines;
    judge_state(&loading);
    relate_libraries(process);
    tie_modules_to_images(process);
    attribute_internal_launches(process);
    total_launches(process);
    return process;
}

void release_process(struct process *process)
{
    json_decref(process->variables);
}
