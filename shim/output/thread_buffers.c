#include "shim/output/thread_buffers.h"

#include "shim/base/base.h"
#include "shim/base/per_thread.h"

struct thread_buffer {
    struct per_thread link;
    struct lock lock; // against the gathering thread
    struct buffer records;
    _Atomic bool is_ready;
};

static struct per_thread_list buffers = {sizeof(struct thread_buffer)};
static THREAD_LOCAL struct thread_buffer *own_buffer;

size_t buffer_in_thread(enum record_kind kind, uint64_t time, const void *fields)
{
    struct thread_buffer *buffer = own_buffer ?: adopt_state(&buffers, &own_buffer);
    if (!buffer)
        return 0;
    if (!buffer->is_ready) {
        buffer->lock.rank = RANK_THREAD_BUFFER;
        buffer->is_ready = true;
    }
    HOLD(&buffer->lock);
    size_t start = buffer->records.length;
    encode_record(&buffer->records, kind, time, fields);
    if (!buffer->records.failed)
        return buffer->records.length;
    buffer->records.failed = false;
    buffer->records.length = start;
    return 0;
}

void gather_thread_buffers(struct buffer *out)
{
    each_state(struct thread_buffer, buffer, buffers) {
        if (!buffer->is_ready)
            continue;
        HOLD(&buffer->lock);
        buffer_append(out, buffer->records.data, buffer->records.length);
        buffer->records.length = 0;
    }
}

ON(forked_child)
{
    buffers.first = NULL;
    own_buffer = NULL;
}
