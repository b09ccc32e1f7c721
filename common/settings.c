#include "common/settings.h"

#include <ctype.h>
#include <strings.h>

#include "common/text.h"

static const char *skip_space(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static bool is_word(const char *text, const char *word)
{
    text = skip_space(text);
    return strncasecmp(text, word, strlen(word)) == 0 && !*skip_space(text + strlen(word));
}

static bool is_group_separator(const char *text)
{
    return (*text == ',' || *text == '_') && strspn(text + 1, "0123456789") == 3;
}

// strtod would follow the traced program's locale.
static const char *scan_digits(const char *text, bool grouped, uint64_t *value)
{
    text = skip_space(text);
    if (!isdigit((unsigned char)*text))
        return NULL;
    for (*value = 0; isdigit((unsigned char)*text) || (grouped && is_group_separator(text));
         text++) {
        if (*value > INT64_MAX / 10 - 1)
            return NULL;
        if (isdigit((unsigned char)*text))
            *value = *value * 10 + (*text - '0');
    }
    return text;
}

bool parse_count(const char *text, uint64_t *count)
{
    const char *rest = scan_digits(text, true, count);
    return rest && !*skip_space(rest);
}

bool parse_duration(const char *text, uint64_t *nanoseconds)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    uint64_t whole = 0;
    const char *rest = *text == '.' ? text : scan_digits(text, false, &whole);
    if (!rest)
        return false;
    double value = (double)whole, place = 1;
    if (*rest == '.' && isdigit((unsigned char)rest[1]))
        while (isdigit((unsigned char)*++rest))
            value += (*rest - '0') * (place /= 10);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (is_word(rest, units[i].name) && value * units[i].nanoseconds < 1e18) {
            *nanoseconds = (uint64_t)(value * units[i].nanoseconds);
            return true;
        }
    }
    return false;
}

bool parse_window(const char *text, struct window_limit *limit)
{
    uint64_t value;
    *limit = (struct window_limit){DEFAULT_WINDOW, UINT64_MAX};
    if (!text || is_word(text, ""))
        return true;
    if (is_word(text, "all"))
        limit->operations = UINT64_MAX;
    else if (parse_count(text, &value))
        limit->operations = value;
    else if (!isdigit((unsigned char)text[strlen(text) - 1]) && parse_duration(text, &value))
        *limit = (struct window_limit){UINT64_MAX, value};
    else
        return false;
    return true;
}

bool parse_switch(const char *text, bool *on)
{
    static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on", ""};
    *on = false;
    for (size_t i = 0; text && i < COUNT_OF(words); i++) {
        if (is_word(text, words[i])) {
            *on = i % 2;
            return true;
        }
    }
    return !text;
}

bool parse_names(const char *text, enum names_mode *mode)
{
    bool on, all = text && is_word(text, "all"), valid = parse_switch(text, &on);
    *mode = all ? NAMES_ALL : on ? NAMES_UNTIL_FIRST_KERNEL : NAMES_OFF;
    return all || valid;
}
