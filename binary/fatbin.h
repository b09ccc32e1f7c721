// Reads the entries of a fatbin. NVIDIA does not document the layout, so every bound is checked,
// and the tests hold the result against cuobjdump.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_UNPACKED_MIB 1024

struct fatbin {
    const unsigned char *next, *end;
    const unsigned char *bundle,
        *next_in_bundle; // the concatenated entry that is being read, or NULL
    uint64_t offset_in_bundle;
};

struct fatbin_entry {
    enum { FATBIN_PTX = 1, FATBIN_CUBIN = 2 } kind;
    unsigned architecture;
    const unsigned char *payload;
    uint64_t stored_size, size;
    enum { STORED_PLAIN, STORED_LZ4, STORED_ZSTD } storage;
    const char *suffix;        // of the architecture: "", "a" or "f"
    uint64_t offset, unpacked; // it may be one part of what the payload unpacks to
};

bool fatbin_open(struct fatbin *fatbin, const void *data, size_t available);

// Skips entries that are neither PTX nor a cubin.
bool fatbin_next(struct fatbin *fatbin, struct fatbin_entry *entry);

// The entry's content and a NUL, to be freed; or NULL if it is damaged or over the limit.
unsigned char *fatbin_unpack(const struct fatbin_entry *entry);

// Whether a GPU can use a cubin or PTX that was built for `built_for`, with a suffix as in sm_90a.
bool code_suits_gpu(bool is_cubin, unsigned built_for, const char *suffix, unsigned gpu);
