#include "common/buffer.h"

#include <string.h>
#include <sys/mman.h>

static bool grow(struct buffer *buffer, size_t needed)
{
    size_t capacity = buffer->capacity ? buffer->capacity : 128 << 10;
    while (capacity < needed)
        capacity *= 2;
    void *data = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) {
        buffer->failed = true;
        return false;
    }
    if (buffer->data) {
        memcpy(data, buffer->data, buffer->length);
        munmap(buffer->data, buffer->capacity);
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t count)
{
    size_t needed = buffer->length + count;
    if (!count || buffer->failed || (needed > buffer->capacity && !grow(buffer, needed)))
        return;
    memcpy(buffer->data + buffer->length, bytes, count);
    buffer->length = needed;
}

void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text) + 1);
}

void buffer_free(struct buffer *buffer)
{
    if (buffer->data)
        munmap(buffer->data, buffer->capacity);
    *buffer = (struct buffer){0};
}
