#include "trace/encode.h"

#include <string.h>
#include <sys/mman.h>

#include "trace/text.h"

const char *const record_kind_names[RECORD_KIND_COUNT] = {
#define X(name) #name,
    RECORD_KINDS(X)
#undef X
};

const char *const call_class_labels[CLASS_COUNT] = {
#define X(name, label) label,
    CALL_CLASSES(X)
#undef X
};

static const char hex_digits[] = "0123456789abcdef";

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

void buffer_free(struct buffer *buffer)
{
    if (buffer->data)
        munmap(buffer->data, buffer->capacity);
    *buffer = (struct buffer){0};
}

static inline void append_char(struct buffer *out, char c)
{
    if (out->length < out->capacity)
        out->data[out->length++] = c;
    else
        buffer_append(out, &c, 1);
}

static void put_key(struct buffer *out, const char *key)
{
    if (out->length && out->data[out->length - 1] != '{' && out->data[out->length - 1] != '[')
        append_char(out, ',');
    if (key) {
        append_char(out, '"');
        while (*key)
            append_char(out, *key++);
        append_char(out, '"');
        append_char(out, ':');
    }
}

static inline void append_number(struct buffer *out, uint64_t value, unsigned base)
{
    char digits[20];
    char *first = digits + sizeof digits;
    do
        *--first = hex_digits[value % base];
    while (value /= base);
    buffer_append(out, first, digits + sizeof digits - first);
}

static void append_hex_byte(struct buffer *out, unsigned char byte)
{
    append_char(out, hex_digits[byte >> 4]);
    append_char(out, hex_digits[byte & 15]);
}

void encode_begin(struct buffer *out, enum record_kind kind, uint64_t time)
{
    append_char(out, '{');
    put_text(out, "kind", record_kind_names[kind]);
    put_int(out, "t", (int64_t)time);
}

void encode_end(struct buffer *out)
{
    buffer_append(out, "}\n", 2);
}

void put_int(struct buffer *out, const char *key, int64_t value)
{
    put_key(out, key);
    if (value < 0)
        append_char(out, '-');
    append_number(out, value < 0 ? -(uint64_t)value : (uint64_t)value, 10);
}

void put_address(struct buffer *out, const char *key, uint64_t value)
{
    put_key(out, key);
    buffer_append(out, "\"0x", 3);
    append_number(out, value, 16);
    append_char(out, '"');
}

void put_flag(struct buffer *out, const char *key, bool value)
{
    put_key(out, key);
    buffer_append(out, value ? "true" : "false", value ? 4 : 5);
}

void put_text_span(struct buffer *out, const char *key, const char *text, size_t length)
{
    put_key(out, key);
    append_char(out, '"');
    for (const char *end = text + length; text < end;) {
        unsigned char byte = *text;
        size_t size = byte < 0x80 ? 1 : storable_character_size(text, end - text);
        if (!size || byte < 0x20) {
            buffer_append(out, size ? "\\u00" : "\\uf7", 4);
            append_hex_byte(out, byte);
            text++;
            continue;
        }
        if (byte == '"' || byte == '\\')
            append_char(out, '\\');
        while (size--)
            append_char(out, *text++);
    }
    append_char(out, '"');
}

void put_text(struct buffer *out, const char *key, const char *text)
{
    if (text)
        put_text_span(out, key, text, strlen(text));
}

void put_hex_bytes(struct buffer *out, const char *key, const void *bytes, size_t count)
{
    put_key(out, key);
    append_char(out, '"');
    for (size_t i = 0; i < count; i++)
        append_hex_byte(out, ((const unsigned char *)bytes)[i]);
    append_char(out, '"');
}

void put_triple(struct buffer *out, const char *key, const unsigned values[3])
{
    open_array(out, key);
    for (int i = 0; i < 3; i++)
        put_int(out, NULL, values[i]);
    close_array(out);
}

void open_array(struct buffer *out, const char *key)
{
    put_key(out, key);
    append_char(out, '[');
}

void close_array(struct buffer *out)
{
    append_char(out, ']');
}

void open_object(struct buffer *out, const char *key)
{
    put_key(out, key);
    append_char(out, '{');
}

void close_object(struct buffer *out)
{
    append_char(out, '}');
}
