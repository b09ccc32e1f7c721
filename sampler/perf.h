// What the kernel samples of one thread: where it runs, and which pages it has had to wait for.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct perf_ring {
    int fd;
    struct perf_event_mmap_page *page; // NULL if it is not open
    size_t size;
    uint64_t period;
    bool has_stack;
};

// Enough of a thread's registers to unwind its stack; 0 where one is not known.
struct registers {
    uint64_t pc, sp, frame_pointer, link;
    const char *stack; // a copy from `sp` on, or NULL if the thread is still there
    size_t stack_size;
};

// Each returns false with errno set.
bool open_running_samples(struct perf_ring *ring, pid_t tid, uint64_t period, bool with_stack);
bool open_fault_samples(struct perf_ring *ring, pid_t tid);
void close_perf_ring(struct perf_ring *ring);

void set_perf_period(struct perf_ring *ring, uint64_t period);

// Each gives the newest since it was last asked, and false or 0 if there is none. The copy of the
// stack lasts until the next call.
bool take_running_sample(struct perf_ring *ring, struct registers *registers);
uintptr_t take_fault_address(struct perf_ring *ring);
