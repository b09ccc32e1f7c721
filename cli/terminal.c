#include "cli/terminal.h"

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

static char *formatted(const char *pattern, va_list arguments)
{
    char *text, *safe = vasprintf(&text, pattern, arguments) < 0 ? NULL : printable(text);
    if (!safe)
        exit(EXIT_TROUBLE);
    free(text);
    return safe;
}

void styled(enum style style, const char *pattern, ...)
{
    static const char *const codes[] = {"",         "\033[1m",  "\033[2m",
                                        "\033[33m", "\033[31m", "\033[32m"};
    va_list arguments;
    va_start(arguments, pattern);
    const char *text = formatted(pattern, arguments);
    va_end(arguments);

    begin_line();
    bool colour = coloured && style != PLAIN;
    int hanging = (int)strspn(text, " ") % (LINE_WIDTH / 2) + 2;
    for (int indent = 0; *text; indent = hanging) {
        size_t length = break_point(text, LINE_WIDTH - indent), shown = length;
        while (shown && text[shown - 1] == ' ')
            shown--;
        fprintf(output, "%*s%s%.*s%s\n", indent, "", colour ? codes[style] : "", (int)shown, text,
                colour ? "\033[0m" : "");
        text += length + strspn(text + length, " ");
    }
}

void paragraph(void)
{
    paragraph_due |= in_paragraph;
    in_paragraph = false;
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

static int padding(const char *text, int width)
{
    return width > width_of(text) ? width - width_of(text) : 0;
}

const char *left(const char *text, int width)
{
    return format("%s%*s", text, padding(text, width), "");
}

const char *right(const char *text, int width)
{
    return format("%*s%s", padding(text, width), "", text);
}

const char *shortened(const char *text, int width)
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
    fprintf(stderr, "ctxtrace: %s\n", formatted(pattern, arguments));
    fflush(stderr);
    va_end(arguments);
}
