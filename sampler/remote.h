// Reads another process's memory and its files in /proc, without stopping it.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// Pages are kept, so that all reads see one moment as nearly as can be, until this is called.
void forget_remote_pages(void);

// `pid` points to a pid_t, as struct python wants it.
bool read_remote(void *pid, void *to, uintptr_t from, size_t size);

// Cut short if it does not fit, and empty if it cannot be read.
void read_remote_text(pid_t pid, uintptr_t from, char *text, size_t size);

// Opens /proc/PID/ and what the pattern gives.
__attribute__((format(printf, 2, 3))) int open_proc_file(pid_t pid, const char *pattern, ...);

// From the start of an open file, with a NUL. Returns the length, which is negative on failure.
ssize_t reread(int fd, char *text, size_t size);
