// Writes the members of a record as JSON.
#pragma once

#include <stdint.h>

#include "common/buffer.h"

// A NULL key writes an array element. A NULL text writes no member at all.
void put_int(struct buffer *out, const char *key, int64_t value);
void put_address(struct buffer *out, const char *key, uint64_t value);
void put_true(struct buffer *out, const char *key);
void put_text(struct buffer *out, const char *key, const char *text);
void open_array(struct buffer *out, const char *key);
void close_array(struct buffer *out);
