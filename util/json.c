#include "util/json.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/format.h"
#include "common/procfs.h"

#define MAX_TEXT_FILE_MIB 256

const char *text_of(const json_t *object, const char *key)
{
    return copy(json_string_value(json_object_get(object, key)));
}

int64_t as_number(const json_t *value)
{
    int64_t number = json_is_integer(value) ? json_integer_value(value) : UNKNOWN;
    return number < 0 ? UNKNOWN : number < LARGEST_NUMBER ? number : LARGEST_NUMBER;
}

int64_t number_of(const json_t *object, const char *key)
{
    return as_number(json_object_get(object, key));
}

uint64_t as_address(const json_t *value)
{
    return strtoull(json_string_value(value) ?: "0", NULL, 16);
}

uint64_t address_of(const json_t *object, const char *key)
{
    return as_address(json_object_get(object, key));
}

bool flag_of(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *valid = json_string(text);
    if (valid)
        return valid;
    char *escaped = pool_alloc(3 * strlen(text) + 1), *out = escaped;
    while (*text) {
        size_t size = storable_character_size(text, 4);
        unsigned code = TRACE_ESCAPED_BYTE_BASE + (unsigned char)*text;
        char stand_in[] = {(char)(0xE0 | code >> 12), (char)(0x80 | (code >> 6 & 0x3F)),
                           (char)(0x80 | (code & 0x3F))};
        out = mempcpy(out, size ? text : stand_in, size ?: sizeof stand_in);
        text += size ?: 1;
    }
    return json_string(escaped);
}

json_t *json_count(int64_t count)
{
    return count < 0 ? json_null() : json_integer(count);
}

static json_t *json_scaled(int64_t value, double unit)
{
    return value < 0 ? json_null() : json_real(round((double)value / unit * 1000) / 1000);
}

json_t *json_milliseconds(int64_t nanoseconds)
{
    return json_scaled(nanoseconds, 1e6);
}

json_t *json_mebibytes(int64_t bytes)
{
    return json_scaled(bytes, 1 << 20);
}

json_t *member_or_new(json_t *object, const char *key, json_t *empty)
{
    json_t *member = json_object_get(object, key);
    if (member && json_typeof(member) == json_typeof(empty)) {
        json_decref(empty);
        return member;
    }
    json_object_set_new_nocheck(object, key, empty);
    return empty;
}

const char *unescape_path(const char *text)
{
    char *path = copy(text), *out = path;
    while (*text) {
        int byte = escaped_byte(text);
        *out++ = (char)(byte < 0 ? *text : byte);
        text += byte < 0 ? 1 : 3;
    }
    *out = '\0';
    return path;
}

const char *check_encoding(const char **text, size_t length)
{
    if (length >= 2 &&
        (memcmp(*text, "\xFF\xFE", 2) == 0 || memcmp(*text, "\xFE\xFF", 2) == 0 || !(*text)[1]))
        return "it is UTF-16 or binary; save it as UTF-8";
    if (length >= 3 && memcmp(*text, "\xEF\xBB\xBF", 3) == 0)
        *text += 3;
    return NULL;
}

const char *read_text_file(const char *path, struct buffer *content)
{
    struct stat status;
    if (stat(path, &status) == 0 && (S_ISDIR(status.st_mode) || S_ISCHR(status.st_mode)))
        return "it is not a file";
    if (stat(path, &status) == 0 && status.st_size >> 20 >= MAX_TEXT_FILE_MIB)
        return format("it is larger than %d MiB", MAX_TEXT_FILE_MIB);
    return read_whole_file(path, content) ? NULL : strerror(errno);
}

json_t *read_json_file(const char *path, const char **problem)
{
    struct buffer content = {0};
    if ((*problem = read_text_file(path, &content)))
        return NULL;
    const char *text = content.data;
    json_error_t error;
    *problem = check_encoding(&text, content.length);
    json_t *value =
        *problem ? NULL : json_loadb(text, content.data + content.length - text, 0, &error);
    if (!value && !*problem)
        *problem = format("line %d: %s", error.line, error.text);
    buffer_free(&content);
    return value;
}

json_t *json_from_members(const struct json_member *members)
{
    json_t *object = json_object();
    for (; members->key; members++)
        json_object_set_new_nocheck(object, members->key, members->value);
    return object;
}

void write_json(json_t *value, FILE *out)
{
    json_dumpf(value, out, JSON_FOR_READING);
    json_decref(value);
}

json_t *texts_json(const text_list *texts)
{
    return JSON_ARRAY(text, *texts, json_text(text));
}
