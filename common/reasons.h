// Why something ended, failed or is not known: an id from reasons.def, and its detail.
#pragma once

#include <stddef.h>

enum reason_id {
#define REASON(name, label, words) REASON_##name,
#include "common/reasons.def"
    REASON_COUNT
};

struct reason {
    enum reason_id id;
    const char *detail; // or NULL
};

#define BECAUSE(name, ...) ((struct reason){REASON_##name, __VA_ARGS__})

extern const char *const reason_labels[REASON_COUNT + 1]; // ends with NULL

// Writes the reason in words, and returns `text`.
char *put_into_words(struct reason reason, char *text, size_t size);

// A number as a detail. It lasts to the end of the enclosing block.
#define NUMBER_AS_DETAIL(number) write_digits(number, (char[24]){0})
const char *write_digits(long number, char text[static 24]);
