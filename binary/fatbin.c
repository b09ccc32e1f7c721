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

enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_EXACT = 0x100000, FLAG_FAMILY = 0x200000 };

// nvcc --concat packs several entries as one. Its header goes on with a count, a size, and a header
// for each, which has the offset in the unpacked content where others have their own size.
enum { KIND_BUNDLE = 256, BUNDLE_LIST = sizeof(struct entry_header) + 8 };

bool fatbin_open(struct fatbin *fatbin, const void *data, size_t available)
{
    struct fatbin_header header;
    if (available < sizeof header || memcmp(data, FATBIN_MAGIC, sizeof header.magic) != 0)
        return false;
    memcpy(&header, data, sizeof header);
    if (header.header_size < sizeof header || header.header_size > available ||
        header.size > available - header.header_size)
        return false;
    *fatbin = (struct fatbin){(const unsigned char *)data + header.header_size};
    fatbin->end = fatbin->next + header.size;
    return true;
}

static const char *suffix_of(const struct entry_header *header)
{
    if (header->flags & FLAG_EXACT)
        return "a";
    return header->flags & FLAG_FAMILY ? "f" : "";
}

static struct fatbin_entry entry_at(const unsigned char *start)
{
    struct entry_header header;
    memcpy(&header, start, sizeof header);
    struct fatbin_entry entry = {header.kind, header.architecture, start + header.header_size,
                                 header.payload_size, header.payload_size};
    if (header.flags & (FLAG_LZ4 | FLAG_ZSTD)) {
        entry.stored_size = header.compressed_size;
        entry.size = header.raw_size;
        entry.storage = header.flags & FLAG_ZSTD ? STORED_ZSTD : STORED_LZ4;
    }
    entry.unpacked = entry.size;
    entry.suffix = suffix_of(&header);
    return entry;
}

static bool holds_code(unsigned kind)
{
    return kind == FATBIN_PTX || kind == FATBIN_CUBIN;
}

// These headers vary in length, so the next one is known by the offset that it must have.
static bool next_in_bundle(struct fatbin *fatbin, struct fatbin_entry *entry)
{
    struct entry_header header;
    struct fatbin_entry whole = entry_at(fatbin->bundle);
    for (; whole.payload - fatbin->next_in_bundle >= (ptrdiff_t)sizeof header;
         fatbin->next_in_bundle += 8) {
        memcpy(&header, fatbin->next_in_bundle, sizeof header);
        if (!holds_code(header.kind) || header.header_size != fatbin->offset_in_bundle ||
            !header.payload_size || header.payload_size > whole.size - fatbin->offset_in_bundle)
            continue;
        *entry = whole;
        entry->kind = header.kind;
        entry->architecture = header.architecture;
        entry->suffix = suffix_of(&header);
        entry->offset = fatbin->offset_in_bundle;
        entry->size = header.payload_size;
        fatbin->offset_in_bundle += header.payload_size;
        fatbin->next_in_bundle += sizeof header;
        return true;
    }
    fatbin->bundle = NULL;
    return false;
}

bool fatbin_next(struct fatbin *fatbin, struct fatbin_entry *entry)
{
    struct entry_header header;
    while (!fatbin->bundle || !next_in_bundle(fatbin, entry)) {
        size_t left = fatbin->end - fatbin->next;
        if (left < sizeof header)
            return false;
        memcpy(&header, fatbin->next, sizeof header);
        if (header.header_size < sizeof header || header.header_size > left ||
            header.payload_size > left - header.header_size)
            return false;
        *entry = entry_at(fatbin->next);
        if (entry->stored_size > header.payload_size)
            return false;
        if (header.kind == KIND_BUNDLE && header.header_size >= BUNDLE_LIST)
            *fatbin = (struct fatbin){fatbin->next, fatbin->end, fatbin->next,
                                      fatbin->next + BUNDLE_LIST};
        fatbin->next = entry->payload + header.payload_size;
        if (holds_code(header.kind))
            break;
    }
    return true;
}

unsigned char *fatbin_unpack(const struct fatbin_entry *entry)
{
    size_t whole = entry->unpacked ?: entry->size, size = whole;
    bool fits = whole >> 20 < MAX_UNPACKED_MIB && entry->stored_size >> 20 < MAX_UNPACKED_MIB;
    unsigned char *content = fits ? malloc(whole + 1) : NULL;
    if (!content)
        return NULL;
    if (entry->storage == STORED_ZSTD)
        size = ZSTD_decompress(content, whole, entry->payload, entry->stored_size);
    else if (entry->storage == STORED_LZ4)
        size = LZ4_decompress_safe((const char *)entry->payload, (char *)content,
                                   (int)entry->stored_size, (int)whole);
    else
        memcpy(content, entry->payload, whole);
    if (size != whole) {
        free(content);
        return NULL;
    }
    memmove(content, content + entry->offset, entry->size);
    content[entry->size] = '\0';
    return content;
}

bool code_suits_gpu(bool is_cubin, unsigned built_for, const char *suffix, unsigned gpu)
{
    bool is_tegra = built_for == 72 || built_for == 87 || gpu == 72 || gpu == 87;
    if (*suffix == 'a' || (is_cubin && is_tegra))
        return built_for == gpu;
    bool needs_family = is_cubin || *suffix == 'f';
    return built_for <= gpu && (!needs_family || built_for / 10 == gpu / 10);
}
