#include "report/layout/terminal.h"

#include <stdarg.h>
#include <unistd.h>

static FILE *output;
static bool coloured, in_paragraph, paragraph_due;

void print_to(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    output = stream;
    coloured =
        isatty(fileno(stream)) && !(refusal && *refusal) && !same_text(getenv("TERM"), "dumb");
}

static char *printable(const char *text)
{
    char *safe = pool_alloc(4 * strlen(text) + 13);
    for (char *out = safe; *text; out += strlen(out))
        text += printable_character(text, out);
    return safe;
}

static bool starts_character(char byte)
{
    return (byte & 0xC0) != 0x80;
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += starts_character(*text);
    return width;
}

// Where to end a line of at most `room` columns. A longer word, such as a path, stays whole.
static size_t break_point(const char *text, int room)
{
    size_t last_space = 0, i = strspn(text, " ");
    for (int width = (int)i; text[i]; i++) {
        if (text[i] == ' ' && text[i - 1] != ' ')
            last_space = i;
        width += starts_character(text[i]);
        if (width > room && last_space)
            return last_space;
    }
    return i;
}

static void begin_line(void)
{
    if (paragraph_due)
        fputc('\n', output);
    paragraph_due = false;
    in_paragraph = true;
}

static void print_hanging(enum style style, const char *unsafe_text, int hanging)
{
    static const char *const codes[] = {"",         "\033[1m",  "\033[2m",
                                        "\033[33m", "\033[31m", "\033[32m"};
    const char *text = printable(unsafe_text);
    begin_line();
    bool colour = coloured && style != PLAIN;
    for (int indent = 0; *text; indent = hanging) {
        size_t length = break_point(text, LINE_WIDTH - indent), shown = length;
        while (shown && text[shown - 1] == ' ')
            shown--;
        fprintf(output, "%*s%s%.*s%s\n", indent, "", colour ? codes[style] : "", (int)shown, text,
                colour ? "\033[0m" : "");
        text += length + strspn(text + length, " ");
    }
}

static void print_line(enum style style, const char *text)
{
    print_hanging(style, text, (int)strspn(text, " ") % (LINE_WIDTH / 2) + 2);
}

void print_command(const char *label, const char *command)
{
    begin_line();
    fprintf(output, "%s %s\n", label, printable(command));
}

const char *shell_quoted(const char *word)
{
    size_t size = 4 * strlen(word) + 3;
    return quote_for_shell(word, pool_alloc(size), size);
}

// At most `width` columns, with … for the middle.
static const char *shortened(const char *text, int width)
{
    text = printable(text);
    if (width_of(text) <= width)
        return text;
    const char *head_end = text + width * 2 / 5,
               *tail = text + strlen(text) - (width - width * 2 / 5 - 1);
    while (!starts_character(*head_end))
        head_end--;
    while (!starts_character(*tail))
        tail++;
    return format("%.*s…%s", (int)(head_end - text), text, tail);
}

static const char *cell_text(const json_t *column, const char *text)
{
    int width = (int)number_of(column, "width");
    text = flag_of(column, "cut") ? shortened(text, width) : printable(text);
    int padding = width > width_of(text) ? width - width_of(text) : 0;
    bool right = flag_of(column, "right");
    return format("%*s%s%*s", 1 + (int)number_of(column, "gap") + (right ? padding : 0), "", text,
                  right ? 0 : padding, "");
}

// With NULL for the row, it prints the heads.
static void print_row(const json_t *columns, const json_t *row)
{
    const json_t *cells = json_object_get(row, "cells"), *notes = json_object_get(row, "notes");
    const char *text = " ";
    int last_column = 0;
    each_element(column, columns) {
        const char *cell =
            cell_text(column, row ? json_string_value(json_array_get(cells, column_index))
                                  : text_of(column, "title"));
        last_column = width_of(text) + (int)strspn(cell, " ");
        text = join(text, "", cell);
    }
    if (last_column < LINE_WIDTH / 3)
        print_hanging(PLAIN, text, last_column + 2);
    else
        print_line(PLAIN, text);
    each_element(note, notes)
        print_line(DIM, format("      %s", json_string_value(note)));
}

static void print_table(const json_t *table)
{
    const json_t *columns = json_object_get(table, "columns"),
                 *rows = json_object_get(table, "rows");
    if (text_of(json_array_get(columns, 0), "title"))
        print_row(columns, NULL);
    each_element(row, rows)
        print_row(columns, row);
}

static void print_stack(const json_t *block)
{
    const json_t *frames = json_object_get(block, "frames");
    size_t most = number_of(block, "most");
    each_element(frame, frames)
        if (frame_index < most)
            print_line(DIM, format("    at %s", json_string_value(frame)));
    if (json_array_size(frames) > most)
        print_line(DIM, format("    %s", text_of(block, "more")));
}

static void print_block(const json_t *block)
{
    const char *type = text_of(block, "type");
    if (same_text(type, "heading"))
        print_line(BOLD, text_of(block, "text"));
    else if (same_text(type, "line"))
        print_line(number_of(block, "style"), text_of(block, "text"));
    else if (same_text(type, "table"))
        print_table(block);
    else if (same_text(type, "stack"))
        print_stack(block);
    else if (same_text(type, "finding"))
        print_line(number_of(block, "style"),
                   format("! %s: %s", text_of(block, "title"), text_of(block, "text")));
}

void print_document(json_t *document)
{
    each_element(part, document) {
        const json_t *blocks = json_object_get(part, "blocks");
        if (part_index && !flag_of(part, "joined")) {
            paragraph_due |= in_paragraph;
            in_paragraph = false;
        }
        each_element(block, blocks)
            print_block(block);
    }
    json_decref(document);
}

void show_progress(size_t done, size_t total)
{
    enum { BAR = 40, FEWEST_FILES = 64 };
    if (total < FEWEST_FILES || (done * 100 / total == (done - 1) * 100 / total) ||
        !isatty(STDERR_FILENO))
        return;
    int filled = (int)(done * BAR / total);
    if (done < total)
        fprintf(stderr, "\r[%.*s%*s] %zu of %zu traces", filled,
                "########################################", BAR - filled, "", done, total);
    else
        fprintf(stderr, "\r%*s\r", LINE_WIDTH - 1, "");
    fflush(stderr);
}

void complain(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    fflush(stdout);
    fprintf(stderr, "ctxtrace: %s\n", printable(format_list(pattern, arguments)));
    fflush(stderr);
    va_end(arguments);
}
