#include "common/json_writer.h"

#include "common/format.h"
#include "common/text.h"

static const char hex_digits[] = "0123456789abcdef";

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

void put_true(struct buffer *out, const char *key)
{
    put_key(out, key);
    buffer_append(out, "true", 4);
}

void put_text(struct buffer *out, const char *key, const char *text)
{
    if (!text)
        return;
    put_key(out, key);
    append_char(out, '"');
    for (const char *end = text + strlen(text); text < end;) {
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

void open_array(struct buffer *out, const char *key)
{
    put_key(out, key);
    append_char(out, '[');
}

void close_array(struct buffer *out)
{
    append_char(out, ']');
}
