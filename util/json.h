// Jansson, for input that may hold anything: a missing or mistyped member reads as unknown.
#pragma once

#include <jansson.h>

#include "common/buffer.h"
#include "util/pool.h"

#define LARGEST_NUMBER (INT64_C(1) << 55)

// Copied into the pool. NULL if absent.
const char *text_of(const json_t *object, const char *key);

// UNKNOWN if absent or negative. Capped, so that sums of many cannot overflow.
int64_t number_of(const json_t *object, const char *key);
int64_t as_number(const json_t *value);
uint64_t address_of(const json_t *object, const char *key);
uint64_t as_address(const json_t *value);
bool flag_of(const json_t *object, const char *key);

// JSON null for NULL or UNKNOWN. json_text escapes bytes that are not UTF-8 as a trace does.
json_t *json_text(const char *text);
json_t *json_count(int64_t count);
json_t *json_milliseconds(int64_t nanoseconds);
json_t *json_mebibytes(int64_t bytes);

// The member `key`, which is first set to `empty` (an empty object or array) if it is not one.
json_t *member_or_new(json_t *object, const char *key, json_t *empty);

// Turns a path from a trace back into the bytes that name the file.
const char *unescape_path(const char *text);

// Returns why it could not, or NULL. Refuses a file that is too large.
const char *read_text_file(const char *path, struct buffer *content);

// Reads a whole JSON file, with or without a byte order mark. On failure, sets `problem`.
json_t *read_json_file(const char *path, const char **problem);

// Says why these first bytes cannot be UTF-8 JSON, or moves `text` past a byte order mark.
const char *check_encoding(const char **text, size_t length);

#define each_element(value, array)                                                          \
    for (size_t value##_index = 0; value##_index < json_array_size(array); value##_index++) \
        for (json_t *value = json_array_get(array, value##_index); value; value = NULL)

struct json_member {
    const char *key;
    json_t *value;
};

// Takes over the values. A member whose value is NULL is left out.
json_t *json_from_members(const struct json_member *members);
#define JSON_OBJECT(...) json_from_members((const struct json_member[]){__VA_ARGS__, {NULL, NULL}})

// An array of `value` for each item of a list, leaving out NULL.
#define JSON_ARRAY(item, list, value)                   \
    ({                                                  \
        json_t *item##_array = json_array();            \
        each(item, list)                                \
            json_array_append_new(item##_array, value); \
        item##_array;                                   \
    })

// The same for each element of an array.
#define JSON_MAP(element, array, value)                    \
    ({                                                     \
        json_t *element##_array = json_array();            \
        each_element(element, array)                       \
            json_array_append_new(element##_array, value); \
        element##_array;                                   \
    })

json_t *texts_json(const text_list *texts);

// ASCII is safe on a terminal.
#define JSON_FOR_READING \
    (JSON_INDENT(1) | JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12))

// Writes it so, and releases it.
void write_json(json_t *value, FILE *out);
