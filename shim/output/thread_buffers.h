// Each thread encodes its routine records into a buffer of its own, so threads do not queue for the
// trace's lock.
#pragma once

#include "common/records.h"

// Returns how full the thread's buffer now is, or 0 if memory ran out.
size_t buffer_in_thread(enum record_kind kind, uint64_t time, const void *fields);

// Moves what every thread has buffered to `out`.
void gather_thread_buffers(struct buffer *out);
