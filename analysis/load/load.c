#include "analysis/load/load.h"

#include <time.h>

#include "analysis/load/cuda_records.h"
#include "analysis/load/host_records.h"
#include "analysis/load/memory_records.h"
#include "analysis/load/reader.h"
#include "common/procfs.h"

static void load_process_record(struct loading *loading, const struct process_record *record)
{
    struct process *process = loading->process;
    process->host = copy(record->host) ?: "";
    process->pid = value_of(record->pid);
    process->parent = value_of(record->parent);
    process->rank = value_of(record->rank);
    process->size = value_of(record->size);
    process->started_us = value_of(record->started_us);
    process->forked_at = value_of(record->forked_at);
    process->window_operations = value_of(record->window);
    process->window_ns = value_of(record->window_ns);
    process->environment = copy_texts(record->environment);
    process->command = copy_texts(record->command);
    loading->pid_space = record->pid_space;
    loading->start_ticks = value_of(record->start_ticks);
    // A forked child keeps its parent's clock.
    if (loading->until != UNKNOWN && process->forked_at != UNKNOWN)
        loading->until += process->forked_at;
}

#define LOAD_COST(record) load_cost(process, (record).own_ns, (record).write_ns, (record).dropped)

static void load_cost(struct process *process, struct optional own_ns, struct optional write_ns,
                      int64_t dropped)
{
    process->own_ns = value_of(own_ns);
    process->write_ns = value_of(write_ns);
    process->dropped = dropped;
}

// What is batched may be lost, and the grid counter got no last reading.
enum {
    LOST_AT_THE_END =
        EVIDENCE(EACH_CALL) | EVIDENCE(LAUNCHES) | EVIDENCE(INTERNAL_LAUNCHES) | EVIDENCE(GPU_TIMES)
};

static void load_unseen_exit(struct process *process, int64_t status, unsigned lost,
                             struct reason why)
{
    if (process->state != PROCESS_RUNNING)
        return;
    process->state = PROCESS_EXITED;
    process->status = status;
    for (enum evidence kind = 0; process->contexts.count && kind < evidence_count; kind++)
        if (lost >> kind & 1 && !process->coverage[kind].why.id)
            process->coverage[kind] = (struct coverage){process->last_time, why};
}

static void load_life_record(struct process *process, const struct record *record)
{
    if (record->kind == RECORD_call && process->state == PROCESS_REPLACED) { // the exec failed
        process->state = PROCESS_RUNNING;
    } else if (record->kind == RECORD_tick) {
        LOAD_COST(record->tick);
    } else if (record->kind == RECORD_exit) {
        process->state = PROCESS_EXITED;
        process->status = value_of(record->exit.status);
        LOAD_COST(record->exit);
    } else if (record->kind == RECORD_exec) {
        process->state = PROCESS_REPLACED;
    } else if (record->kind == RECORD_sandbox) {
        process->state = PROCESS_SANDBOXED;
        LOAD_COST(record->sandbox);
    } else if (record->kind == RECORD_work) {
        process->last_work = record->time;
    } else if (record->kind == RECORD_child_end && record->child_end.stopped) {
        load_unseen_exit(process, 0, LOST_AT_THE_END, BECAUSE(STOPPED));
        process->status = 0; // whatever it made of the signal
    } else if (record->kind == RECORD_child_end && value_of(record->child_end.status) != UNKNOWN) {
        load_unseen_exit(process, value_of(record->child_end.status),
                         LOST_AT_THE_END | EVIDENCE(JIT), BECAUSE(ENDED_UNSEEN));
    } else if (record->kind == RECORD_child_end) {
        process->state = PROCESS_KILLED;
        process->signal = value_of(record->child_end.signal);
    }
}

static void load_coverage_end(struct loading *loading, const struct coverage_end_record *record)
{
    struct coverage *coverage = &loading->process->coverage[record->evidence];
    if (record->evidence != EVIDENCE_OTHER && !coverage->why.id)
        *coverage = (struct coverage){
            loading->time, record->why.id ? kept_reason(loading, record->why) : BECAUSE(OTHER)};
}

// These tell of something earlier, whenever they were written.
static bool looks_back(enum record_kind kind)
{
    return kind == RECORD_function || kind == RECORD_frame || kind == RECORD_gap ||
           kind == RECORD_gpu_time || kind == RECORD_requests || kind == RECORD_late_expected ||
           kind == RECORD_count;
}

static bool load_record(const struct record *record, void *data)
{
    struct loading *loading = data;
    struct process *process = loading->process;
    loading->time = record->time == UNKNOWN ? process->last_time : record->time;
    if (loading->time > process->last_time)
        process->last_time = loading->time;
    loading->past_until = loading->until != UNKNOWN && loading->time > loading->until;
    load_life_record(process, record);
    if (record->kind == RECORD_process)
        load_process_record(loading, &record->process);
    else if (loading->past_until && !looks_back(record->kind))
        return true;
    else if (record->kind == RECORD_coverage_end)
        load_coverage_end(loading, &record->coverage_end);
    else if (!load_cuda_record(loading, record) && !load_memory_record(loading, record))
        load_host_record(loading, record);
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

struct process *load_trace(const char *path, const struct load_options *options,
                           const char **problem)
{
    struct process *process = new_process(options->resolver);
    process->trace_path = path;
    struct loading loading = {process, options->visitor, options->until,
                              .ready_us = options->ready_us};
    struct trace_reading reading = read_trace(path, (struct record_sink){load_record, &loading});
    *problem = reading.problem;
    if (*problem)
        return NULL;
    finish_cuda_records(&loading);
    finish_memory_records(process);
    process->damaged_lines = reading.damaged_lines;
    judge_state(&loading);
    return process;
}
