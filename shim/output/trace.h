// The process's trace. Records wait in memory until the process looks for the driver.
#pragma once

#include "common/records.h"
#include "shim/base/base.h"

enum delivery {
    BATCHED = 0,
    AT_ONCE = 1 << 0,   // and after all that any thread has recorded so far
    INHERITED = 1 << 1, // a forked child's trace repeats it
    ROUTINE = 1 << 2,   // it may wait in the thread's own buffer, out of order with other threads'
};

void write_record(enum record_kind kind, uint64_t time, unsigned delivery, const void *fields);
#define WRITE_RECORD(kind, time, delivery, ...) \
    write_record(RECORD_##kind, time, delivery, &(struct kind##_record){__VA_ARGS__})

// Creates the trace file, the first time that it is called.
void trace_open(void);
bool trace_is_open(void); // false in a vfork child, which shares the parent's memory
void trace_flush(void);
void trace_close(void);
const char *trace_folder(void);
uint64_t trace_last_write(void);

// Moves the trace to another descriptor, if the program is about to use its number.
void trace_vacate_descriptor(int fd);

// These three take no lock, for a signal handler or a child between fork and exec. The first two
// are about this process's trace or, in such a child, its parent's.
bool trace_has_file(void);
void trace_append_unlocked(const struct buffer *records);

// Writes a small trace of its own for a process that will not have one.
void trace_write_aside(const struct buffer *records);

// What the trace has cost so far, and how many records it left out: the last fields of a `tick`.
extern _Atomic uint64_t trace_write_nanoseconds, records_left_out;
#define COST_SO_FAR                              \
    .own_ns = present((int64_t)own_nanoseconds), \
    .write_ns = present((int64_t)trace_write_nanoseconds), .dropped = (int64_t)records_left_out
