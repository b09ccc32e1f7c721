// The records of a trace as C types, and a description of each for the encoder and the decoder.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/buffer.h"
#include "common/format.h"
#include "common/reasons.h"
#include "common/text.h"

#define ID(name, label) name,
#define CHOICES(type, ids)          \
    enum type { ids type##_count }; \
    extern const char *const type##_labels[];
#include "common/choices.def"

// A set of kinds of evidence, as in EVIDENCE(MODULES) | EVIDENCE(JIT).
#define EVIDENCE(kind) (1U << EVIDENCE_##kind)
#define EVIDENCE_OF_HOST (EVIDENCE(LIBRARIES) | EVIDENCE(VARIABLES) | EVIDENCE(CHILDREN))
#define EVIDENCE_OF_CUDA ((EVIDENCE(MEMORY) << 1) - EVIDENCE(DRIVER_USE))
#define EVIDENCE_OF_WINDOW (EVIDENCE(EACH_CALL) | EVIDENCE(GPU_TIMES) | EVIDENCE(FAILED_CALLS))
#define EVIDENCE_OF_CUPTI \
    (EVIDENCE(MODULES) | EVIDENCE(JIT) | EVIDENCE(GPU_TIMES) | EVIDENCE(FAILED_CALLS))

// A number of 0 or more, or nothing. A zeroed one is nothing, so a record need not mention it.
struct optional {
    int64_t plus_one;
};

// Nothing, if the value is negative.
static inline struct optional present(int64_t value)
{
    return (struct optional){value < 0 || value == INT64_MAX ? 0 : value + 1};
}

// UNKNOWN for nothing.
static inline int64_t value_of(struct optional optional)
{
    return optional.plus_one - 1;
}

struct triple {
    bool known;
    uint32_t x, y, z;
};

// Texts one after the other, each with its NUL.
struct texts {
    const char *bytes;
    size_t length;
};

#define each_text(text, texts)                                                            \
    for (const char *text = (texts).bytes; text && text < (texts).bytes + (texts).length; \
         text += strlen(text) + 1)

static inline struct texts texts_in(const struct buffer *buffer)
{
    return (struct texts){buffer->data, buffer->failed ? 0 : buffer->length};
}

// Initialisers must name their fields, so that a new field can go anywhere.
#if __has_attribute(designated_init)
#define BY_NAME_ONLY __attribute__((designated_init))
#else
#define BY_NAME_ONLY
#endif

#define NUMBER(key, meaning) int64_t key;
#define OPTIONAL(key, meaning) struct optional key;
#define ADDRESS(key, meaning) uint64_t key;
#define FLAG(key, meaning) bool key;
#define TEXT(key, meaning) const char *key;
#define TEXTS(key, meaning) struct texts key;
#define TRIPLE(key, meaning) struct triple key;
#define CHOICE(key, type, meaning) enum type key;
#define WHY(key, meaning) struct reason key;
#define RECORD(kind, meaning, fields)   \
    struct BY_NAME_ONLY kind##_record { \
        fields                          \
    };
#include "common/records.def"

enum record_kind {
#define RECORD(kind, meaning, fields) RECORD_##kind,
#include "common/records.def"
    RECORD_KIND_COUNT
};

struct record {
    enum record_kind kind;
    int64_t time; // UNKNOWN if a damaged trace has none
    union {
#define RECORD(kind, meaning, fields) struct kind##_record kind;
#include "common/records.def"
    };
};

struct field {
    const char *key;
    unsigned char key_length;
    enum __attribute__((packed)) {
        FIELD_NUMBER,
        FIELD_OPTIONAL,
        FIELD_ADDRESS,
        FIELD_FLAG,
        FIELD_TEXT,
        FIELD_TEXTS,
        FIELD_TRIPLE,
        FIELD_CHOICE,
        FIELD_WHY,
    } type;
    unsigned short offset;
    const char *const *labels; // of a choice; they end with NULL
};

// What a field's offset leads to, for the types that are aligned like a pointer.
union field_value {
    int64_t number;
    struct optional optional;
    uint64_t address;
    const char *text;
    struct texts texts;
    struct reason reason;
};

struct record_type {
    const char *name;
    const struct field *fields;
    size_t field_count;
};

const struct record_type *record_type(enum record_kind kind);

// Appends one line. `fields` is the struct of that kind.
void encode_record(struct buffer *out, enum record_kind kind, uint64_t time, const void *fields);
#define ENCODE(out, kind, time, ...) \
    encode_record(out, RECORD_##kind, time, &(struct kind##_record){__VA_ARGS__})
