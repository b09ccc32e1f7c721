#include "binary/fatbin.h"

#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "common/cubin.h"

struct entry_header {
    uint16_t kind, unused_a;
    uint32_t header_size;
    uint64_t payload_size;
    uint32_t compressed_size, unused_b[2], architecture, unused_c[2];
    uint64_t flags, unused_d, raw_size;
};
_Static_assert(sizeof(struct entry_header) == 64, "the layout that the toolkit writes");

enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000 };

bool fatbin_open(struct fatbin *fatbin, const void *data, size_t available)
{
    struct fatbin_header header;
    if (available < sizeof header || memcmp(data, FATBIN_MAGIC, sizeof header.magic) != 0)
        return false;
    memcpy(&header, data, sizeof header);
    if (header.header_size < sizeof header || header.header_size > available ||
        header.size > available - header.header_size)
        return false;
    fatbin->next = (const unsigned char *)data + header.header_size;
    fatbin->end = fatbin->next + header.size;
    return true;
}

bool fatbin_next(struct fatbin *fatbin, struct fatbin_entry *entry)
{
    struct entry_header header;
    for (size_t left; (left = fatbin->end - fatbin->next) >= sizeof header;) {
        memcpy(&header, fatbin->next, sizeof header);
        bool compressed = header.flags & (FLAG_LZ4 | FLAG_ZSTD);
        if (header.header_size < sizeof header || header.header_size > left ||
            header.payload_size > left - header.header_size ||
            (compressed && header.compressed_size > header.payload_size))
            return false;
        *entry = (struct fatbin_entry){
            .kind = header.kind,
            .architecture = header.architecture,
            .payload = fatbin->next + header.header_size,
            .stored_size = compressed ? header.compressed_size : header.payload_size,
            .size = compressed ? header.raw_size : header.payload_size,
            .storage = !compressed                ? STORED_PLAIN
                       : header.flags & FLAG_ZSTD ? STORED_ZSTD
                                                  : STORED_LZ4,
        };
        fatbin->next = entry->payload + header.payload_size;
        if (header.kind == FATBIN_PTX || header.kind == FATBIN_CUBIN)
            return true;
    }
    return false;
}

unsigned char *fatbin_unpack(const struct fatbin_entry *entry)
{
    bool fits = entry->size >> 20 < MAX_UNPACKED_MIB && entry->stored_size >> 20 < MAX_UNPACKED_MIB;
    unsigned char *content = fits ? malloc(entry->size + 1) : NULL;
    if (!content)
        return NULL;
    size_t size = entry->size;
    if (entry->storage == STORED_ZSTD)
        size = ZSTD_decompress(content, entry->size, entry->payload, entry->stored_size);
    else if (entry->storage == STORED_LZ4)
        size = LZ4_decompress_safe((const char *)entry->payload, (char *)content,
                                   (int)entry->stored_size, (int)entry->size);
    else
        memcpy(content, entry->payload, size);
    if (size != entry->size) {
        free(content);
        return NULL;
    }
    content[size] = '\0';
    return content;
}
