// Turns the lines of a format 1 trace into today's records. Nothing else knows of that format.
#pragma once

#include "analysis/load/decoder.h"
#include "analysis/load/format_1_memory.h"

// Start each trace with a zeroed one.
struct migration {
    struct record_sink sink;
    int64_t time, last_frame, last_module;
    bool stopped;
    struct memory_migration memory;
};

void migrate_line(struct migration *migration, const struct token *line);
