// Which file a process has at an address.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/buffer.h"

struct mapping_entry {
    uintptr_t start, end;
    uintptr_t file_start; // where the file's first page is
    const char *path;     // empty if there is no file
    int64_t location;     // in the journal; 0 until it is needed
};

struct mappings {
    pid_t pid;
    struct buffer text, entries;
    uint64_t next_reading; // reading holds up the process's own mapping, so it is rationed
};

void read_mappings(struct mappings *mappings);
void free_mappings(struct mappings *mappings);

#define each_mapping(entry, mappings)                                    \
    for (struct mapping_entry *entry = (void *)(mappings)->entries.data; \
         entry && (char *)entry < (mappings)->entries.data + (mappings)->entries.length; entry++)

// Reads them again if the address is new. NULL if it is in no file. The entry lasts until the next
// call.
struct mapping_entry *mapping_at(struct mappings *mappings, uintptr_t address);

// What was added to the addresses of the binary that is mapped there.
uintptr_t bias_of(const struct mappings *mappings, const struct mapping_entry *entry);

// The frame for an address in a binary, under `caller`.
int64_t native_frame(struct mappings *mappings, int64_t caller, uintptr_t address);
