#include "shim/window.h"

#include <stdio.h>
#include <stdlib.h>

#include "cupti_tracer/library.h"
#include "cupti_tracer/tracer.h"
#include "shim/config.h"
#include "shim/contexts.h"
#include "shim/counter.h"
#include "shim/driver.h"
#include "shim/idle.h"
#include "shim/log.h"
#include "shim/marker.h"
#include "shim/names.h"
#include "shim/objects.h"
#include "shim/record.h"
#include "shim/threads.h"
#include "shim/watcher.h"

// A program that only allocates must not be recorded for ever.
enum { OTHER_CALLS_PER_OPERATION = 100 };

// How long other threads may be held up, once, so that the window closes on an idle GPU.
#define CLOSING_PATIENCE MILLISECONDS(2)

_Atomic enum window_state window_state;

static pthread_mutex_t maintenance_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool driver_started, cupti_wanted;
_Atomic bool process_is_past_cuda;
static _Atomic uint64_t operations, other_calls, opened_at, next_drain;
static uint64_t idle_reads;

bool begin_maintenance(uint64_t patience)
{
    if (process_is_past_cuda || !lock_within(&maintenance_lock, patience))
        return false;
    if (process_is_past_cuda)
        end_maintenance();
    return !process_is_past_cuda;
}

void end_maintenance(void)
{
    unlock(&maintenance_lock);
}

static void drain(bool gpu_is_idle)
{
    if (!cupti_flush(FLUSH_ALL, gpu_is_idle) || (names_are_attached() && !gpu_is_idle))
        return;
    names_detach("the window closed");
    window_state = WINDOW_CLOSED;
    counter_settle(NO_MORE_IDS);
}

static void drain_if_idle(uint64_t patience, bool may_read)
{
    if (window_state == WINDOW_DRAINING && idle_acquire(patience)) {
        if (may_read)
            read_grid_counters(WHILE_IDLE);
        drain(true);
        idle_release();
    }
    next_drain = now() + MILLISECONDS(1);
}

static void close_window(const char *reason, uint64_t patience)
{
    if (!window_is_open())
        return;
    bool idle = driver_started && idle_acquire(patience);
    if (idle)
        read_grid_counters(WHILE_IDLE);
    counter_note_window_end();
    window_state = WINDOW_DRAINING;
    cupti_stop();
    drain(idle || !driver_started);
    if (idle)
        idle_release();
    struct buffer *out = record_begin(RECORD_window_end, now());
    put_text(out, "reason", reason);
    record_end(AT_ONCE);
    log_line("start-up window closed: %s. Launches are only counted from here.", reason);
}

static void close_if_used_up(void)
{
    const struct window_limit *limit = &config()->window;
    char reason[64];
    if (operations >= limit->operations)
        snprintf(reason, sizeof reason, "%lu launches, memsets or copies", limit->operations);
    else if (other_calls / OTHER_CALLS_PER_OPERATION > limit->operations)
        snprintf(reason, sizeof reason, "%lu other calls",
                 limit->operations * OTHER_CALLS_PER_OPERATION);
    else if (limit->nanoseconds != UINT64_MAX && now() - opened_at >= limit->nanoseconds)
        snprintf(reason, sizeof reason, "%g s passed", (double)limit->nanoseconds / 1e9);
    else
        return;
    if (begin_maintenance(0)) {
        close_window(reason, CLOSING_PATIENCE);
        end_maintenance();
    }
}

// Each read costs some 15 µs, so a loop of memsets and syncs gets one now and then.
static void read_if_idle(void)
{
    if (counter_devices_needing_marker() && idle_reads < 64 + operations / 16 && idle_acquire(0)) {
        idle_reads++;
        read_grid_counters(WHILE_IDLE);
        idle_release();
        counter_settle(SO_FAR);
    }
}

void window_read_if_idle(void)
{
    if (window_is_open() && live_context_count() && begin_maintenance(0)) {
        read_if_idle();
        end_maintenance();
    }
}

bool window_take_operation(void)
{
    return window_is_open() && operations++ < config()->window.operations;
}

void window_after_call(const struct call *call)
{
    enum call_kind kind = call->entry->kind;
    if (window_is_open()) {
        operations += !!(call->entry->traits & OPERATION);
        other_calls += !(call->entry->traits & (OPERATION | QUIET));
        if (kind == CALL_SYNC_CONTEXT || kind == CALL_INSTANTIATE_GRAPH)
            window_read_if_idle();
        close_if_used_up();
    } else if (now() > next_drain && begin_maintenance(0)) {
        drain_if_idle(0, false);
        end_maintenance();
    }
}

void window_close(const char *reason)
{
    if (begin_maintenance(SECONDS(1))) {
        close_window(reason, CLOSING_PATIENCE);
        names_detach(reason);
        end_maintenance();
    }
}

void window_yield_cupti(const char *name, const void *function)
{
    char reason[96];
    if (atomic_exchange(&cupti_wanted, true) || !begin_maintenance(SECONDS(5)))
        return;
    snprintf(reason, sizeof reason, "the program called %s", name);
    if (driver_started) {
        close_window(reason, MILLISECONDS(20));
        drain_if_idle(MILLISECONDS(20), true);
        cupti_hand_over(function);
        drain(true);
    } else {
        cupti_abandon();
    }
    if (names_were_attached())
        warn("the program wants CUPTI, which the driver withholds after --names; its profile may "
             "be empty.");
    markers_stop("the program uses CUPTI itself");
    end_maintenance();
}

void window_tick(void)
{
    if (!begin_maintenance(0))
        return;
    if (window_is_open()) {
        bool idle = cupti_flush_may_wait() && idle_acquire(0);
        cupti_flush(FLUSH_FINISHED, idle);
        if (idle)
            idle_release();
        read_if_idle();
        counter_settle(SO_FAR);
    }
    drain_if_idle(CLOSING_PATIENCE, false);
    end_maintenance();
    if (window_is_open())
        close_if_used_up();
}

void window_finish(void)
{
    if (!begin_maintenance(MILLISECONDS(200)))
        return;
    names_check_for_faults();
    names_collect(NULL);
    // With blocking launches, a marker would wait for whatever another thread has running.
    if (!late_totals(0).others_in_driver)
        read_grid_counters(BEFORE_TEARDOWN);
    enter_all_late_work();
    if (!cupti_flush(FLUSH_ALL, cupti_flush_may_wait() && all_contexts_have_finished()))
        record_source("cupti records", false, "kernels were still queued when the program ended");
    counter_settle(FINAL);
    process_is_past_cuda = true;
    end_maintenance();
}

static bool other_tool_is_attached(void)
{
    const char *library = getenv("CUDA_INJECTION64_PATH");
    const uint32_t *debugger = driver_symbol("cudbgIpcFlag");
    // Nsight Compute comes in through a preload of its own, and sets this for it.
    return (library && *library) || (debugger && *debugger) ||
           getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR") ||
           object_named("libcuda-injection", &(struct object){0});
}

static const char *why_not_cupti(void)
{
    if (other_tool_is_attached())
        return "a profiler or debugger is attached";
    if (cupti_wanted)
        return "the program uses CUPTI itself";
    if (!window_is_open() || !config()->window.operations)
        return "the window closed before CUDA started";
    return why_cupti_is_left_alone();
}

void window_before_init(const struct call *call)
{
    opened_at = opened_at ?: now();
    driver_bind(call->target);
    names_attach(cupti_wanted || other_tool_is_attached());
    if (!begin_maintenance(0))
        return;
    if (!driver_started && !names_were_attached() && !why_not_cupti())
        cupti_prepare();
    end_maintenance();
}

static void start_cupti(void)
{
    const char *obstacle = why_not_cupti();
    if (obstacle) {
        cupti_abandon();
        record_source("cupti", false, obstacle);
        if (obstacle == why_cupti_is_left_alone())
            log_line("modules, JIT and GPU times are unknown: %s.", obstacle);
        if (other_tool_is_attached() || has_unwatched_cupti())
            markers_stop(obstacle);
    } else if (cupti_start() == CUPTI_HELD_BY_OTHERS) {
        markers_stop("another tool holds CUPTI");
    }
}

void window_after_init(const struct call *call)
{
    if (call->result != CUDA_SUCCESS)
        names_abandon();
    if (!begin_maintenance(SECONDS(5)))
        return;
    if (call->result != CUDA_SUCCESS) {
        cupti_abandon();
    } else if (!driver_started) {
        OWN_WORK;
        driver_pin();
        if (!names_were_attached()) // the two exclude each other
            start_cupti();
        driver_started = true;
        // Registered after the driver's own handler, so it runs just before the driver shuts down:
        // any destructor that can still use the GPU has run by then.
        atexit(watcher_finish);
        watcher_start();
    }
    end_maintenance();
}

void window_reset_in_child(void)
{
    pthread_mutex_init(&maintenance_lock, NULL);
    // CUDA cannot be used after a fork, so there is nothing to count and CUPTI is not ours to call.
    process_is_past_cuda = driver_started;
    if (driver_started)
        window_state = WINDOW_CLOSED;
    operations = other_calls = 0;
}
