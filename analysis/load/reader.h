// Reads one trace file, record by record.
#pragma once

#include "analysis/load/decoder.h"

struct trace_reading {
    const char *problem;   // why the file is no trace, or NULL
    int64_t damaged_lines; // skipped; a last line that was cut off is not counted
};

// The sink gets each record of a known kind, a `process` first. It must not read another trace.
struct trace_reading read_trace(const char *path, struct record_sink sink);

// Only that first record. Returns why the file is no trace, or NULL. Lists of texts are left out.
const char *read_process_record(const char *path, struct process_record *process);

// As it was at cuInit, or UNKNOWN.
int64_t read_rank(const char *path);
