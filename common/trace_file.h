// Appends to a trace file from inside a program that knows nothing of it.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct trace_file {
    char path[PATH_MAX];
    _Atomic int fd;
    dev_t device;
    ino_t inode;
};

// Each returns false with errno set.
bool trace_file_create(struct trace_file *file, const char *folder, const char *stem);
bool trace_file_append(struct trace_file *file, const void *bytes, size_t count);
void trace_file_close(struct trace_file *file);

// Frees the descriptor's number. Unless `keep` is false, the file stays open under another.
void trace_file_vacate(struct trace_file *file, bool keep);

// Fails with EFBIG, not SIGXFSZ, where a file of `size` bytes would outgrow RLIMIT_FSIZE.
bool write_within_limit(int fd, off_t size, const void *bytes, size_t count);

// Keeps a descriptor clear of the low numbers that programs expect to get or to overwrite.
int move_to_high_descriptor(int fd);
