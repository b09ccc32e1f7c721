// One process of the tree, and the sample that says what it is doing.
#pragma once

#include <time.h>

#include "sampler/journal.h"
#include "sampler/native_stack.h"
#include "sampler/python_stack.h"

struct watched_thread {
    struct watched_thread *next;
    pid_t tid;
    int call_file, time_file;
    uint64_t cpu_ns;
    bool was_listed;
    struct python_stack python_stack;
    struct perf_ring running, faults;
    uintptr_t last_fault;
};

struct watched {
    struct watched *next;
    pid_t pid, parent; // the command's parent is 0
    clockid_t cpu_clock;
    uint64_t cpu_ns, read_bytes, command_hash, samples;
    int command_file, io_file;
    bool is_idle;
    unsigned told;                  // a bit for each reason that the journal has been given
    struct watched_thread *threads; // the main one first
    struct watched_thread *helper;  // the one that the main thread was last seen to wait for
    struct mappings mappings;
    struct interpreter interpreter;
    struct unwinder *unwinder;
    struct open_sample sample;
};

// NULL if it has gone already.
struct watched *start_watching(pid_t pid, pid_t parent, uint64_t since);

// Gives the time up to `now` to what it is doing. False if it has ended.
bool sample_process(struct watched *process, uint64_t now, uint64_t interval);

void stop_watching(struct watched *process);
