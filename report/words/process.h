// How a process stands and what its trace lacks, in words.
#pragma once

#include "analysis/walk.h"

// "rank 3" or "app (pid 42)"
const char *process_label(struct standing standing);

// "killed by signal 9 in cuInit", "still running", "exited with status 1"
const char *state_text(struct standing standing);

// "failed: out of memory (2)"
const char *failure_text(int64_t result);

// The same or "did not return"; NULL for a call that succeeded.
const char *call_outcome(const struct call *call);

// A sentence for each kind of evidence that is missing, and each limit that was reached.
text_list list_caveats(const struct process *process);

const char *loading_text(const struct process *process); // or NULL

// "580.178.04", else "for CUDA 13.0"; or NULL.
const char *driver_text(const char *release, const char *cuda);
const char *driver_version(const struct process *process);

// "libcuda is /x/libcuda.so.580 (dlopen in app, found through LD_LIBRARY_PATH)"
const char *driver_origin_text(const struct process *process);

const char *omission_text(const struct omission *omission);
text_list omission_texts(const struct walk *walk, enum omission_kind kind);

// Says which run was picked, where there were several; or NULL.
const char *choice_text(const struct run *run);

// "predicted for sm_90"
const char *prediction_label(const struct process *process);
