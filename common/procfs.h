// What /proc says about a process on this host.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/buffer.h"

struct process_stat {
    char state;
    pid_t parent, group, session;
    int terminal;
    uint64_t start_ticks; // with the pid, this identifies a process until the next boot
    bool has_reaped;      // it has waited for a child
};

bool read_process_stat(pid_t pid, struct process_stat *stat);

// Appends a file's content and a NUL that is not counted in the length.
bool read_whole_file(const char *path, struct buffer *content);

// Equal for two processes if a pid means the same to both: one boot, one pid namespace.
uint64_t pid_space_id(void);
