#include "analysis/load/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "analysis/load/format_1.h"
#include "util/json.h"

enum { MAX_LINE_MIB = 16, MAX_LINE = MAX_LINE_MIB << 20, CHUNK = 64 << 10 };

// getline would take any amount of memory for a file with no line ends.
struct lines {
    int fd;
    size_t start, end, number;
    const char *problem;
};

static char text[MAX_LINE + CHUNK + JSON_LINE_PADDING];

// Returns the line's length with its end, or 0 if there are no more.
static size_t next_line(struct lines *lines, const char **line)
{
    const char *line_end = memchr(text + lines->start, '\n', lines->end - lines->start);
    lines->number++;
    if (!line_end) {
        lines->end -= lines->start;
        memmove(text, text + lines->start, lines->end);
        lines->start = 0;
    }
    for (ssize_t count = 1; !line_end && count; lines->end += count) {
        count = lines->end < MAX_LINE ? read(lines->fd, text + lines->end, CHUNK) : -1;
        if (count < 0) {
            lines->problem = lines->end < MAX_LINE ? strerror(errno)
                                                   : format("line %zu is longer than %d MiB",
                                                            lines->number, MAX_LINE_MIB);
            return 0;
        }
        line_end = memchr(text + lines->end, '\n', count);
    }
    *line = text + lines->start;
    lines->start = line_end ? (size_t)(line_end + 1 - text) : lines->end;
    return text + lines->start - *line;
}

static bool is_blank(const char *line, const char *end)
{
    while (line < end && (*line == ' ' || *line == '\t' || *line == '\r' || *line == '\n'))
        line++;
    return line == end;
}

static bool is_process_record(const struct token *line)
{
    return same_text(token_text(member_of(line, "kind")), record_type(RECORD_process)->name);
}

static const char *check_first_record(const struct token *line, int64_t version)
{
    if (!is_process_record(line) || version < 1)
        return "it does not start with a ctxtrace header";
    if (version > TRACE_FORMAT)
        return format("it has format %ld, and this ctxtrace reads up to %d: upgrade ctxtrace",
                      version, TRACE_FORMAT);
    return NULL;
}

static bool pass_on(const struct token *line, struct record_sink sink)
{
    struct record record;
    enum record_kind kind = kind_named(token_text(member_of(line, "kind")));
    if (kind == RECORD_KIND_COUNT)
        return true;
    decode_record(line, kind, &record);
    return sink.take(&record, sink.data);
}

static struct trace_reading read_lines(struct lines *lines, struct record_sink sink)
{
    struct trace_reading reading = {0};
    struct migration migration = {sink};
    int64_t version = 0;
    const char *line;
    for (size_t length; !migration.stopped && (length = next_line(lines, &line));) {
        const char *end = line + length;
        if (lines->number == 1 && (reading.problem = check_encoding(&line, length)))
            return reading;
        if (is_blank(line, end))
            continue;
        const struct token *parsed = parse_json_line(line, end - line);
        if (!version) {
            version = token_number(member_of(parsed, "format"), UNKNOWN);
            if ((reading.problem = check_first_record(parsed, version)))
                return reading;
        } else if (!parsed || parsed->type != TOKEN_OBJECT || is_process_record(parsed)) {
            reading.damaged_lines += end[-1] == '\n';
            continue;
        }
        if (version < TRACE_FORMAT)
            migrate_line(&migration, parsed);
        else if (!pass_on(parsed, sink))
            break;
    }
    reading.problem = lines->problem ?: version ? NULL : "it is empty";
    return reading;
}

struct trace_reading read_trace(const char *path, struct record_sink sink)
{
    struct lines lines = {open(path, O_RDONLY | O_CLOEXEC)};
    if (lines.fd < 0)
        return (struct trace_reading){strerror(errno)};
    struct trace_reading reading = read_lines(&lines, sink);
    close(lines.fd);
    return reading;
}

static bool keep_first(const struct record *record, void *data)
{
    const struct record_type *type = record_type(RECORD_process);
    *(struct process_record *)data = record->process;
    for (const struct field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        union field_value *value = (void *)((char *)data + field->offset);
        if (field->type == FIELD_TEXT)
            value->text = copy(value->text);
        else if (field->type == FIELD_TEXTS)
            value->texts = (struct texts){0};
    }
    return false;
}

const char *read_process_record(const char *path, struct process_record *process)
{
    *process = (struct process_record){};
    return read_trace(path, (struct record_sink){keep_first, process}).problem;
}

static bool keep_rank(const struct record *record, void *rank)
{
    if (record->kind == RECORD_process)
        *(int64_t *)rank = value_of(record->process.rank);
    if (record->kind == RECORD_driver && value_of(record->driver.rank) != UNKNOWN)
        *(int64_t *)rank = value_of(record->driver.rank);
    return record->kind != RECORD_driver;
}

int64_t read_rank(const char *path)
{
    int64_t rank = UNKNOWN;
    read_trace(path, (struct record_sink){keep_rank, &rank});
    return rank;
}
