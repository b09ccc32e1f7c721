// Parses one line of JSON with simdjson, into a flat list that C can walk.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The parser reads this far past the end of a line.
#define JSON_LINE_PADDING 64

enum token_type {
    TOKEN_OTHER,
    TOKEN_INTEGER,
    TOKEN_TRUE,
    TOKEN_FALSE,
    TOKEN_TEXT,
    TOKEN_ARRAY,
    TOKEN_OBJECT
};

// An array's or object's token is followed by those of its contents.
struct token {
    const char *key; // in an object
    uint32_t key_length;
    enum token_type type;
    size_t size; // in tokens, with its contents
    int64_t integer;
    const char *text;
};

// NULL if it is not JSON. The result lasts until the next call.
const struct token *parse_json_line(const char *line, size_t length);

// `parent` may be NULL.
#define each_token(name, parent)                                                             \
    for (const struct token *name##_in = (parent), *name = name##_in ? name##_in + 1 : NULL; \
         name && name < name##_in + name##_in->size; name += name->size)

#ifdef __cplusplus
}
#endif
