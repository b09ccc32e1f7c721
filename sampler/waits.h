// What a thread waits for, from the system call that it is in.
#pragma once

#include <sys/types.h>

#include "common/records.h"

struct wait {
    enum thread_state state;
    char subject[512];   // a path or a peer, or empty
    pid_t child, thread; // that it is known to wait for, or 0
    bool is_page_fault;
    uint64_t sp, pc; // 0 while it runs
};

// `line` is from /proc/PID/task/TID/syscall.
void read_wait(pid_t pid, const char *line, struct wait *wait);
