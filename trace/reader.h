// Reads one trace file, record by record.
#pragma once

#include <stdio.h>

#include "trace/format.h"
#include "util/json.h"

#define MAX_LINE_MIB 16

struct trace_reading {
    const char *problem;   // why the file is no trace, or NULL
    int64_t damaged_lines; // skipped; a last line that was cut off is not counted
};

// `visit` gets each record of a known kind, the header first, and returns false to stop.
typedef bool record_visitor(enum record_kind kind, const json_t *record, void *data);
struct trace_reading read_trace(FILE *file, record_visitor *visit, void *data);
struct trace_reading read_trace_file(const char *path, record_visitor *visit, void *data);
