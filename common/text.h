// Small string helpers that the shim and the command share.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define UNKNOWN INT64_C(-1)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// The size of the UTF-8 character at `text`, or 0 where a trace must escape the first byte.
size_t storable_character_size(const char *text, size_t available);

// The byte that the character at `text` stands for, or -1 if it is not an escaped byte.
int escaped_byte(const char *text);

// Copies one character to `out` (12 bytes) as a terminal may show it, and returns its size in
// `text`. Control codes, direction overrides and stray bytes become \xNN.
size_t printable_character(const char *text, char out[static 13]);

// `word` as a shell needs it: itself, or a quoted copy in `out`, cut short if it does not fit.
const char *quote_for_shell(const char *word, char *out, size_t size);

// Two digits for each byte, and a NUL. Returns `text`.
char *write_hex(const void *bytes, size_t count, char *text);

uint64_t hash_bytes(const void *bytes, size_t count);

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

static inline bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static inline const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
