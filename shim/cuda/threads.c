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
        totals.without_rule += thread->late[device].without_rule;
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

void record_end_of_wait(struct thread *thread)
{
    KEEP_ERRNO;
    if (atomic_exchange(&thread->reported_waiting, false) && !shim_is_off)
        WRITE_RECORD(waiting, now(), AT_ONCE, .tid = present(thread->link.tid));
}

static void record_wait(struct thread *thread, const struct entry_point *calling, uint64_t call)
{
    static _Atomic unsigned used;
    if (thread->reported_waiting ||
        (waits_for_gpu(calling) && now() - thread->watched_since < SECONDS(1)) ||
        !within_budget(&used, 10000, 0))
        return;
    WRITE_RECORD(waiting, now(), AT_ONCE, .tid = present(thread->link.tid), .name = calling->name,
                 .since = present((int64_t)thread->watched_since));
    thread->reported_waiting = true;
    if (!thread->calling || thread->calls != call) // it has returned meanwhile
        record_end_of_wait(thread);
}

bool record_waiting_threads(void)
{
    bool any_held_up = false;
    each_thread(thread) {
        const struct entry_point *calling = thread->calling;
        uint64_t call = thread->calls;
        if (calling && call == thread->watched_call) {
            record_wait(thread, calling, call);
            any_held_up |= !waits_for_gpu(calling);
        } else {
            record_end_of_wait(thread);
            thread->watched_call = call;
            thread->watched_since = now();
        }
    }
    return any_held_up;
}

bool is_only_caller(void)
{
    each_thread(thread)
        if (thread != self.thread && thread->is_programs)
            return false;
    return true;
}

ON(forked_child)
{
    all_threads.first = NULL;
    self.thread = NULL;
}
