// A growing run of bytes. Uses no malloc: it runs before allocators are ready.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct buffer {
    char *data;
    size_t length, capacity;
    bool failed; // it could not grow, and later appends were dropped
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t count);
void buffer_append_text(struct buffer *buffer, const char *text); // with its NUL
void buffer_free(struct buffer *buffer);
