#include "shim/count/idle.h"

#include <sched.h>

#include "shim/count/counter.h"
#include "shim/cuda/contexts.h"
#include "shim/cuda/driver.h"

enum { MAX_BUSY_STREAMS = 256 };

struct busy_stream {
    CUcontext context;
    CUstream stream;
    int owner; // the thread, for a per-thread stream
    uint64_t ticket;
};

_Atomic int active_captures;

static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
DEFINE_LOCK(streams_lock, RANK_STREAMS);
static struct busy_stream busy[MAX_BUSY_STREAMS];
static _Atomic unsigned busy_count;
static _Atomic uint64_t last_ticket;
static uint64_t untracked_ticket; // of the latest work in a stream that cannot be asked, or 0

void gate_enter(void)
{
    note_rank_taken(RANK_GATE);
    pthread_rwlock_rdlock(&gate);
}

void gate_leave(void)
{
    pthread_rwlock_unlock(&gate);
    note_rank_released(RANK_GATE);
}

bool stream_is_capturing(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    self.depth++;
    CUresult result = driver.is_capturing(stream, &status);
    self.depth--;
    return result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static void note_work(CUcontext context, CUstream stream)
{
    struct busy_stream work = {context, stream, stream == CU_STREAM_PER_THREAD ? thread_id() : 0,
                               ++last_ticket};
    HOLD(&streams_lock);
    unsigned i = 0;
    while (i < busy_count &&
           (busy[i].stream != stream || busy[i].context != context || busy[i].owner != work.owner))
        i++;
    if (i == MAX_BUSY_STREAMS || !context) {
        untracked_ticket = work.ticket;
        return;
    }
    busy[i] = work;
    busy_count += i == busy_count;
}

// Drops what was queued up to `ticket` in one context, or in one stream.
static bool forget(CUcontext context, CUstream stream, uint64_t ticket)
{
    HOLD(&streams_lock);
    unsigned before = busy_count;
    for (unsigned i = busy_count; i--;)
        if ((stream ? busy[i].stream == stream : busy[i].context == context) &&
            busy[i].ticket <= ticket)
            busy[i] = busy[--busy_count];
    if (!stream && untracked_ticket <= ticket && live_contexts <= 1)
        untracked_ticket = 0;
    return busy_count != before;
}

static void lose_track(bool of_all_streams)
{
    HOLD(&streams_lock);
    untracked_ticket = ++last_ticket;
    busy_count = of_all_streams ? 0 : busy_count;
}

uint64_t idle_before_call(const struct call *call)
{
    if (call->entry->traits & TEARDOWN && call->context)
        forget(call->context, NULL, UINT64_MAX);
    if (call->entry->kind == CALL_GREEN_CONTEXT && busy_count) // its streams may be about to go
        lose_track(true);
    if (call->entry->kind == CALL_CONTEXT_WAIT) // all of the context's streams now wait
        lose_track(false);
    if (call->entry->kind == CALL_DESTROY_STREAM && forget(NULL, call->stream, UINT64_MAX)) {
        OWN_WORK;
        if (active_captures || driver.query_stream(call->stream) == CUDA_ERROR_NOT_READY)
            lose_track(false);
    }
    return last_ticket;
}

void idle_after_call(const struct call *call, uint64_t ticket)
{
    if (call->result != CUDA_SUCCESS)
        return;
    if (call->entry->traits & QUEUES && !call->captured)
        note_work(call->context, call->stream);
    else if (call->entry->kind == CALL_SYNC_CONTEXT)
        forget((CUcontext)call_subject(call) ?: call->context, NULL, ticket);
}

// The gate is shut, so nothing else uses the table.
static bool streams_have_finished(void)
{
    for (; busy_count; busy_count--) {
        const struct busy_stream *work = &busy[busy_count - 1];
        IN_CONTEXT(work->context);
        if (driver.query_stream(work->stream) == CUDA_ERROR_NOT_READY)
            return false;
    }
    return true;
}

static bool every_stream_can_be_asked(void)
{
    for (unsigned i = 0; i < busy_count; i++)
        if (busy[i].owner && busy[i].owner != thread_id())
            return false;
    // Querying a capturing stream would end its capture.
    return !untracked_ticket && !active_captures && !counter_saw_unwrapped();
}

bool idle_acquire(uint64_t patience)
{
    OWN_WORK;
    struct timespec deadline = deadline_after(patience);
    if (patience ? pthread_rwlock_timedwrlock(&gate, &deadline) : pthread_rwlock_trywrlock(&gate))
        return false;
    note_rank_taken(RANK_GATE);
    // The gate now holds the program up, and a kernel that goes on may be waiting for the program.
    uint64_t end = now() + patience / 16;
    if (every_stream_can_be_asked()) {
        do {
            if (streams_have_finished())
                return true;
        } while (now() < end && sched_yield() == 0);
    }
    idle_release();
    return false;
}

void idle_release(void)
{
    pthread_rwlock_unlock(&gate);
    note_rank_released(RANK_GATE);
}

bool context_finishes_within(CUcontext context, uint64_t patience)
{
    OWN_WORK;
    IN_CONTEXT(context);
    CUevent event = NULL;
    bool has_event = driver.create_event(&event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS &&
                     driver.record_context(context, event) == CUDA_SUCCESS;
    uint64_t deadline = now() + patience;
    CUresult result;
    do
        result = has_event ? driver.query_event(event) : driver.query_stream(CU_STREAM_LEGACY);
    while (result == CUDA_ERROR_NOT_READY && now() < deadline && sched_yield() == 0);
    if (event)
        driver.destroy_event(event);
    return result != CUDA_ERROR_NOT_READY;
}

ON(forked_child)
{
    gate = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    busy_count = 0;
    active_captures = 0;
}
