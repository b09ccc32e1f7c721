#include "trace/reader.h"

#include <errno.h>

static enum record_kind kind_of(const json_t *record)
{
    const char *name = json_string_value(json_object_get(record, "kind"));
    enum record_kind kind = 0;
    while (kind < RECORD_KIND_COUNT && !same_text(name, record_kind_names[kind]))
        kind++;
    return kind;
}

static const char *check_header(const json_t *record)
{
    int64_t version = number_of(record, "format");
    if (kind_of(record) != RECORD_process || version < 1)
        return "it does not start with a ctxtrace header";
    if (version > TRACE_FORMAT)
        return format("it has format %ld, and this ctxtrace reads up to %d: upgrade ctxtrace",
                      version, TRACE_FORMAT);
    return NULL;
}

// getline would take any amount of memory for a file with no line ends.
static size_t read_line(FILE *file, char *line, size_t limit)
{
    size_t length = 0;
    for (int c = 0; c != '\n' && length < limit && (c = getc_unlocked(file)) != EOF;)
        line[length++] = (char)c;
    line[length] = '\0';
    return length;
}

struct trace_reading read_trace(FILE *file, record_visitor *visit, void *data)
{
    static char line[(MAX_LINE_MIB << 20) + 1];
    struct trace_reading reading = {0};
    bool has_header = false, wanted = true;
    for (size_t length, number = 1;
         wanted && !reading.problem && (length = read_line(file, line, sizeof line - 1));
         number++) {
        const char *text = line;
        if (number == 1 && (reading.problem = check_encoding(&text, length)))
            break;
        if (length == sizeof line - 1) {
            reading.problem = format("line %zu is longer than %d MiB", number, MAX_LINE_MIB);
            break;
        }
        if (text + strspn(text, " \t\r\n") == line + length)
            continue;
        json_t *record = json_loadb(text, line + length - text, 0, NULL);
        if (!has_header)
            reading.problem = check_header(record);
        else if (!json_is_object(record))
            reading.damaged_lines += line[length - 1] == '\n';
        enum record_kind kind = kind_of(record);
        if (!reading.problem && kind < RECORD_KIND_COUNT && has_header == (kind != RECORD_process))
            wanted = visit(kind, record, data);
        has_header = true;
        json_decref(record);
    }
    if (!reading.problem && (ferror(file) || !has_header))
        reading.problem = ferror(file) ? strerror(errno) : "it is empty";
    return reading;
}

struct trace_reading read_trace_file(const char *path, record_visitor *visit, void *data)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return (struct trace_reading){strerror(errno)};
    struct trace_reading reading = read_trace(file, visit, data);
    fclose(file);
    return reading;
}
