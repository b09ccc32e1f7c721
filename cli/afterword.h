// What only the parent knows of a run, written into its folder once the command has ended.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/reasons.h"

// The last trace of that process, or NULL. After exec, one pid has several.
const char *last_trace_of(const char *folder, pid_t pid);

// Says how the process ended, unless its trace does. Returns whether the trace did.
bool note_end(const char *trace, int wait_status);

// Says that --stop ended it. Takes NULL.
void note_stop(const char *trace);

// Leaves a trace that stands for one that is missing.
void note_untraced(const char *folder, pid_t pid, const char *program, struct reason why);
