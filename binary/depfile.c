#include "binary/depfile.h"

#include "binary/binary.h"

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static const char *skip_blanks(const char *text)
{
    for (;;) {
        while (is_blank(*text))
            text++;
        size_t gap = *text == '\\' ? strspn(text + 1, " \t\r") : 0;
        if (*text != '\\' || text[gap + 1] != '\n')
            return text;
        text += gap + 2;
    }
}

static bool ends_word(const char *text)
{
    return !*text || *text == '\n' || skip_blanks(text) != text;
}

static size_t escape_length(const char *text)
{
    return (*text == '\\' && (text[1] == ' ' || text[1] == '#')) || starts_with(text, "$$");
}

static const char *read_word(const char **text)
{
    const char *end = *text;
    while (!ends_word(end))
        end += 1 + escape_length(end);
    char *word = pool_alloc(end - *text + 1);
    for (char *out = word; *text < end; ++*text) {
        *text += escape_length(*text);
        *out++ = **text;
    }
    return word;
}

rule_list parse_depfile(const char *text)
{
    rule_list rules = {0};
    text_list *files = NULL; // set once the colon has been passed
    while (*(text = skip_blanks(text))) {
        if (*text == '\n') {
            files = NULL;
            text++;
            continue;
        }
        const char *word = read_word(&text);
        if (files && APPEND(*files, tidy_path(word)) && files->count == 1)
            APPEND(rules, files);
        else if (!files && ends_with(word, ":"))
            files = NEW(text_list);
    }
    return rules;
}
