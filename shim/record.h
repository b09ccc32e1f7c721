// The process's trace. Records wait in memory until the process looks for the driver.
#pragma once

#include "shim/shim.h"
#include "trace/encode.h"

enum record_delivery {
    BATCHED = 0,
    AT_ONCE = 1 << 0,
    INHERITED = 1 << 1, // a forked child's trace repeats it
};

// Takes the trace's lock, until record_end.
struct buffer *record_begin(enum record_kind kind, uint64_t time);
void record_end(unsigned delivery);

// Whether one more of a kind of event that could repeat without end may be recorded.
bool within_budget(_Atomic unsigned *used, unsigned budget);

// Creates the trace file, the first time that it is called.
void trace_open(void);
bool trace_is_open(void); // false in a vfork child, which shares the parent's memory
void trace_close(void);

// Moves the trace to another descriptor, if the program is about to use its number.
void trace_vacate_descriptor(int fd);
const char *trace_folder(void);
void trace_flush(void);
uint64_t trace_last_write(void);

// These three take no lock, for a signal handler or a child between fork and exec. The first two
// are about this process's trace or, in such a child, its parent's.
bool trace_has_file(void);
void trace_append_unlocked(const struct buffer *records);

// Writes a small trace of its own for a process that will not have one.
void trace_write_aside(const struct buffer *records);

// Writes what the trace has cost so far, and how much it left out.
void put_cost(struct buffer *out);

// Says whether a source of evidence works, or why not.
void record_source(const char *name, bool working, const char *detail);

void trace_before_fork(void);
void trace_after_fork(bool in_child);
