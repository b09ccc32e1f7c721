// Format 1 gave each call's net GPU memory. This makes holders of that.
#pragma once

#include "analysis/load/decoder.h"

enum { MOST_MIGRATED_HOLDERS = 4096, MOST_MIGRATED_SIZES = 256 };

struct memory_migration {
    struct record_sink sink;
    int64_t time;
    struct {
        int64_t context, bytes; // the call that created it, or 0
    } holders[MOST_MIGRATED_HOLDERS];
    int64_t holder_count, live_contexts, programs_holder;

    // Of the latest context's creation, whose own record follows.
    int64_t gpu_bytes, host_bytes, sizes[MOST_MIGRATED_SIZES];
    size_t size_count;
};

// After the record itself has been passed on.
void migrate_memory(struct memory_migration *migration, const struct token *line,
                    const struct record *record);
void note_allocation_sizes(struct memory_migration *migration, const struct token *line);
