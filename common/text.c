#include "common/text.h"

#include <stdio.h>

#include "common/format.h"

static size_t decode(const char *text, size_t available, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t size = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || size > available)
        return 0;
    *code &= 0x7F >> size;
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3F);
    }
    bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < smallest[size] || *code > 0x10FFFF || surrogate ? 0 : size;
}

static bool stands_for_byte(uint32_t code)
{
    return code >= TRACE_ESCAPED_BYTE_BASE + 0x80 && code <= TRACE_ESCAPED_BYTE_BASE + 0xFF;
}

size_t storable_character_size(const char *text, size_t available)
{
    uint32_t code;
    size_t size = decode(text, available, &code);
    return stands_for_byte(code) ? 0 : size;
}

int escaped_byte(const char *text)
{
    uint32_t code;
    return decode(text, 4, &code) && stands_for_byte(code) ? (int)(code & 0xFF) : -1;
}

static bool steers_terminal(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

size_t printable_character(const char *text, char out[static 13])
{
    uint32_t code;
    size_t size = decode(text, 4, &code);
    if (!size || stands_for_byte(code)) {
        snprintf(out, 5, "\\x%02x", size ? code & 0xFF : (unsigned char)*text);
        return size ? size : 1;
    }
    if (code == '\n') {
        memcpy(out, "\\n", 3);
    } else if (steers_terminal(code)) {
        for (size_t i = 0; i < size; i++)
            snprintf(out + 4 * i, 5, "\\x%02x", (unsigned char)text[i]);
    } else {
        memcpy(out, text, size);
        out[size] = '\0';
    }
    return size;
}

const char *quote_for_shell(const char *word, char *out, size_t size)
{
    static const char apostrophe[] = "'\\''";
    if (*word && !word[strcspn(word, " \t\n\"'$&()*;<>?[\\]`{|}!#~")])
        return word;
    char *next = stpcpy(out, "'");
    for (; *word && next + sizeof apostrophe < out + size; word++)
        next = *word == '\'' ? stpcpy(next, apostrophe) : mempcpy(next, word, 1);
    memcpy(next, "'", 2);
    return out;
}

char *write_hex(const void *bytes, size_t count, char *text)
{
    for (size_t i = 0; i < 2 * count; i++)
        text[i] = "0123456789abcdef"[((const unsigned char *)bytes)[i / 2] >> (i % 2 ? 0 : 4) & 15];
    text[2 * count] = '\0';
    return text;
}

uint64_t hash_bytes(const void *bytes, size_t count)
{
    const char *next = bytes;
    uint64_t hash = count;
    while (count) {
        uint64_t word = 0;
        size_t size = count < sizeof word ? count : sizeof word;
        memcpy(&word, next, size);
        hash = (hash ^ word) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 29;
        next += size;
        count -= size;
    }
    return hash;
}
