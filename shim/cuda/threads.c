#include "shim/cuda/threads.h"

#include <unistd.h>

#include "shim/output/coverage.h"
#include "shim/output/trace.h"

struct per_thread_list all_threads = {sizeof(struct thread)};

struct late_totals late_totals(int device)
{
    struct late_totals totals = {0};
    each_thread(thread) {
        const struct entry_point *calling = thread->calling;
        totals.others_in_driver |= thread != self.thread && calling && !(calling->traits & INERT);
        totals.ids += thread->late[device].ids;
        totals.calls += thread->late[device].calls;
        totals.opaque_calls += thread->late[device].opaque_calls;
        totals.foreign_ids += thread->late[device].foreign_ids;
    }
    return totals;
}

struct call *call_in_thread(uint32_t tid)
{
    each_thread(thread)
        if (thread->link.tid == (int)tid)
            return thread->call;
    return NULL;
}

static bool waits_for_gpu(const struct entry_point *entry)
{
    return entry && (entry->kind == CALL_SYNC_CONTEXT || entry->kind == CALL_WAIT);
}

bool a_call_outlasts(unsigned seconds)
{
    each_thread(thread)
        thread->suspected_call =
            thread->calling && !waits_for_gpu(thread->calling) ? thread->calls : 0;
    sleep(seconds);
    each_thread(thread)
        if (thread->calling && thread->calls == thread->suspected_call)
            return true;
    return false;
}

void record_waiting_threads(void)
{
    static _Atomic unsigned used;
    each_thread(thread) {
        const struct entry_point *calling = thread->calling;
        uint64_t call = thread->calls;
        bool waiting = calling && call == thread->watched_call;
        if (waiting != thread->reported_waiting && (!waiting || within_budget(&used, 10000, 0))) {
            WRITE_RECORD(waiting, now(), BATCHED, .tid = present(thread->link.tid),
                         .name = waiting ? calling->name : NULL,
                         .since = present((int64_t)thread->watched_since));
            thread->reported_waiting = waiting;
        }
        if (!waiting) {
            thread->watched_call = call;
            thread->watched_since = now();
        }
    }
}

ON(forked_child)
{
    all_threads.first = NULL;
    self.thread = NULL;
}
