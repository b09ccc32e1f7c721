// Builds JSON text in a growing buffer. Uses no malloc: it runs before allocators are ready.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "trace/format.h"

struct buffer {
    char *data;
    size_t length, capacity;
    bool failed; // it could not grow, and later appends were dropped
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t count);
void buffer_free(struct buffer *buffer);

void encode_begin(struct buffer *out, enum record_kind kind, uint64_t time);
void encode_end(struct buffer *out);

// A NULL key writes an array element. A NULL text writes no member at all.
void put_int(struct buffer *out, const char *key, int64_t value);
void put_address(struct buffer *out, const char *key, uint64_t value);
void put_flag(struct buffer *out, const char *key, bool value);
void put_text(struct buffer *out, const char *key, const char *text);
void put_text_span(struct buffer *out, const char *key, const char *text, size_t length);
void put_hex_bytes(struct buffer *out, const char *key, const void *bytes, size_t count);
void put_triple(struct buffer *out, const char *key, const unsigned values[3]);
void open_array(struct buffer *out, const char *key);
void close_array(struct buffer *out);
void open_object(struct buffer *out, const char *key);
void close_object(struct buffer *out);
