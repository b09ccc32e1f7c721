#include "shim/threads.h"

#include <unistd.h>

#include "shim/record.h"

static struct thread *_Atomic threads;
static pthread_key_t ending;

static void give_up_thread(void *data)
{
    struct thread *thread = data;
    self.thread = NULL;
    thread->calling = NULL;
    thread->tid = 0;
}

static void create_key(void)
{
    pthread_key_create(&ending, give_up_thread);
}

struct thread *adopt_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    KEEP_ERRNO;
    pthread_once(&once, create_key);
    struct thread *thread = threads;
    while (thread && !atomic_compare_exchange_strong(&thread->tid, &(int){0}, thread_id()))
        thread = thread->next;
    if (!thread) {
        thread = allocate(sizeof *thread);
        if (!thread)
            return NULL;
        thread->tid = thread_id();
        thread->next = threads;
        while (!atomic_compare_exchange_weak(&threads, &thread->next, thread))
            continue;
    }
    pthread_setspecific(ending, thread);
    return self.thread = thread;
}

struct thread *first_thread(void)
{
    return threads;
}

struct late_totals late_totals(int device)
{
    struct late_totals totals = {0};
    for (struct thread *thread = threads; thread; thread = thread->next) {
        const struct entry_point *calling = thread->calling;
        totals.others_in_driver |= thread != self.thread && calling && !(calling->traits & INERT);
        totals.ids += thread->late[device].ids;
        totals.calls += thread->late[device].calls;
        totals.opaque_calls += thread->late[device].opaque_calls;
    }
    return totals;
}

struct call *call_in_thread(uint32_t tid)
{
    for (struct thread *thread = threads; thread; thread = thread->next)
        if (thread->tid == (int)tid)
            return thread->call;
    return NULL;
}

static bool waits_for_gpu(const struct entry_point *entry)
{
    return entry && (entry->kind == CALL_SYNC_CONTEXT || entry->kind == CALL_WAIT);
}

bool a_call_outlasts(unsigned seconds)
{
    for (struct thread *thread = threads; thread; thread = thread->next)
        thread->suspected_call =
            thread->calling && !waits_for_gpu(thread->calling) ? thread->calls : 0;
    sleep(seconds);
    for (struct thread *thread = threads; thread; thread = thread->next)
        if (thread->calling && thread->calls == thread->suspected_call)
            return true;
    return false;
}

void record_waiting_threads(void)
{
    static _Atomic unsigned used;
    for (struct thread *thread = threads; thread; thread = thread->next) {
        const struct entry_point *calling = thread->calling;
        uint64_t call = thread->calls;
        bool waiting = calling && call == thread->watched_call;
        if (waiting != thread->reported_waiting && (!waiting || within_budget(&used, 10000))) {
            struct buffer *out = record_begin(RECORD_waiting, now());
            put_int(out, "tid", thread->tid);
            put_text(out, "name", waiting ? calling->name : NULL);
            put_int(out, "since", (int64_t)thread->watched_since);
            record_end(BATCHED);
            thread->reported_waiting = waiting;
        }
        if (!waiting) {
            thread->watched_call = call;
            thread->watched_since = now();
        }
    }
}

void threads_reset_in_child(void)
{
    threads = NULL;
}
