#include "shim/session/window.h"

#include <stdio.h>

#include "shim/base/config.h"
#include "shim/base/log.h"
#include "shim/count/counter.h"
#include "shim/count/idle.h"
#include "shim/count/maintenance.h"
#include "shim/count/readings.h"
#include "shim/cuda/source.h"
#include "shim/cuda/threads.h"
#include "shim/output/coverage.h"
#include "shim/output/trace.h"

// A program that only allocates must not be recorded for ever.
enum {
    OTHER_CALLS_PER_OPERATION = 100,
    MEMORY_CALLS_PER_OPERATION = 5,
    FEWEST_MEMORY_CALLS = 5000
};

#define CLOSING_PATIENCE MILLISECONDS(2)

// How long the window's last kernels get to finish, so that their times are known.
#define DRAINING_PATIENCE MILLISECONDS(20)

static _Atomic uint64_t other_calls, memory_calls, opened_at, closed_at, next_drain;
static uint64_t idle_reads;

void window_note_start(void)
{
    opened_at = opened_at ?: now();
}

static void drain(bool gpu_is_idle)
{
    const struct source *source = active_source;
    if (source->finish_window && !source->finish_window(gpu_is_idle))
        return;
    window_state = WINDOW_CLOSED;
    counter_settle(NO_MORE_IDS);
}

static void drain_if_idle(uint64_t patience)
{
    if (window_state == WINDOW_DRAINING && idle_acquire(patience)) {
        drain(true);
        idle_release();
    } else if (window_state == WINDOW_DRAINING && now() - closed_at > DRAINING_PATIENCE) {
        drain(false);
    }
    next_drain = now() + MILLISECONDS(1);
}

void window_close(struct reason why, uint64_t patience)
{
    if (!window_is_open()) {
        drain_if_idle(patience);
        return;
    }
    bool idle = driver_has_started && idle_acquire(patience);
    if (idle)
        read_grid_counters(WHILE_IDLE);
    counter_note_window_end();
    window_state = WINDOW_DRAINING;
    TELL_SOURCE(end_window);
    closed_at = now();
    if (idle || !driver_has_started)
        drain(true);
    if (idle)
        idle_release();
    WRITE_RECORD(window_end, now(), BATCHED, .why = why);
    end_coverage(EVIDENCE_OF_WINDOW, BECAUSE(WINDOW_CLOSED));
    trace_flush();
    log_line("start-up window closed: %s. Launches are only counted from here.", IN_WORDS(why));
}

static void close_if_used_up(void)
{
    const struct window_limit *limit = &config()->window;
    char amount[32];
    struct reason why = {.detail = amount};
    if (window_operations >= limit->operations) {
        why.id = REASON_WINDOW_OPERATIONS;
        snprintf(amount, sizeof amount, "%lu", limit->operations);
    } else if (other_calls / OTHER_CALLS_PER_OPERATION > limit->operations) {
        why.id = REASON_WINDOW_OTHER_CALLS;
        snprintf(amount, sizeof amount, "%lu", limit->operations * OTHER_CALLS_PER_OPERATION);
    } else if (memory_calls >= FEWEST_MEMORY_CALLS &&
               memory_calls / MEMORY_CALLS_PER_OPERATION >= limit->operations) {
        why.id = REASON_WINDOW_MEMORY_CALLS;
        snprintf(amount, sizeof amount, "%lu", (uint64_t)memory_calls);
    } else if (limit->nanoseconds != UINT64_MAX && now() - opened_at >= limit->nanoseconds) {
        why.id = REASON_WINDOW_TIME;
        snprintf(amount, sizeof amount, "%g", (double)limit->nanoseconds / 1e9);
    }
    if (why.id && begin_maintenance(0)) {
        window_close(why, CLOSING_PATIENCE);
        end_maintenance();
    }
}

// Each read costs some 15 µs, so a loop of memsets and syncs gets one now and then.
static void read_if_idle(void)
{
    if (counter_devices_needing_marker() && idle_reads < 64 + window_operations / 16 &&
        idle_acquire(0)) {
        idle_reads++;
        read_grid_counters(WHILE_IDLE);
        idle_release();
        counter_settle(SO_FAR);
    }
}

void window_read_if_idle(void)
{
    if (!live_contexts || !begin_maintenance(0))
        return;
    if (window_is_open()) {
        read_if_idle();
    } else if (is_only_caller()) { // no gate holds others back now
        read_grid_counters(IF_FINISHED);
        counter_settle(SO_FAR);
    }
    end_maintenance();
}

// A program that is aborted often has just synchronised, and what it launched should be on disk.
static void write_after_wait(enum call_kind kind)
{
    enum { MOST_WRITES = 64 };
    static _Atomic unsigned writes;
    if ((kind == CALL_SYNC_CONTEXT || kind == CALL_WAIT) && writes < MOST_WRITES) {
        writes++;
        trace_flush();
    }
}

void window_after_call(const struct call *call)
{
    enum call_kind kind = call->entry->kind;
    if (window_is_open()) {
        window_operations += !!(call->entry->traits & OPERATION);
        other_calls += !(call->entry->traits & (OPERATION | QUIET));
        if (call->entry->traits & MEMORY)
            memory_calls++;
        if (kind == CALL_SYNC_CONTEXT)
            window_read_if_idle();
        write_after_wait(kind);
        close_if_used_up();
    } else if (now() > next_drain && begin_maintenance(0)) {
        drain_if_idle(0);
        end_maintenance();
    }
}

static bool never(void)
{
    return false;
}

static void deliver_finished_work(void)
{
    if (!deliver_if_safe(false, never) && idle_acquire(0)) {
        TELL_SOURCE(deliver, false);
        idle_release();
    }
}

void window_tick(void)
{
    if (!begin_maintenance(0))
        return;
    deliver_finished_work();
    if (window_is_open()) {
        read_if_idle();
        counter_settle(SO_FAR);
    }
    drain_if_idle(CLOSING_PATIENCE);
    end_maintenance();
    if (window_is_open())
        close_if_used_up();
}

void window_finish(void)
{
    if (!begin_maintenance(MILLISECONDS(200)))
        return;
    TELL_SOURCE(before_teardown);
    // With blocking launches, a marker would wait for whatever another thread has running.
    if (!late_totals(0).others_in_driver)
        read_grid_counters(BEFORE_TEARDOWN);
    enter_all_late_work();
    if (!deliver_if_safe(true, all_contexts_have_finished))
        end_coverage(EVIDENCE(JIT) | EVIDENCE(GPU_TIMES), BECAUSE(KERNELS_QUEUED));
    counter_settle(FINAL);
    process_is_past_cuda = true;
    end_maintenance();
}

ON(forked_child)
{
    // CUDA cannot be used after a fork, so there is nothing to count.
    process_is_past_cuda = driver_has_started;
    if (driver_has_started)
        window_state = WINDOW_CLOSED;
    window_operations = 0;
    other_calls = 0;
    memory_calls = 0;
}
