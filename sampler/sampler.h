// Watches a command and its descendants from outside, with no ptrace stop, signal or privilege. The
// caller is their ancestor, and calls this between its other work.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// Just before the command is started.
void sampler_start(const char *folder);

// `stranger` is another child of the caller's that is not to be watched, or 0.
void sampler_watch(pid_t command, pid_t stranger);

// Samples every process if that is due. Returns the nanoseconds until it is due again.
uint64_t sampler_tick(void);

// Samples come more seldom from here on.
void sampler_note_ready(void);

// Visits each process that is still there, and returns their number.
unsigned each_watched_process(void (*visit)(pid_t pid, void *data), void *data);

// With `keep` false, no file is left.
void sampler_finish(int wait_status, bool keep);
