#include "shim/secrets.h"

#include <ctype.h>
#include <strings.h>

#include "trace/text.h"

static const char mask[] = "***";

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '-' || c == '.';
}

// By its ending, so that --tokenizer and --max-tokens are kept.
static bool names_a_secret(const char *name, size_t length)
{
    static const char *const endings[] = {
        "key",  "token",         "secret", "password",   "passwd",
        "pass", "passphrase",    "pwd",    "credential", "credentials",
        "auth", "authorization", "bearer", "cookie",     "signature"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t size = strlen(endings[i]);
        if (length >= size && strncasecmp(name + length - size, endings[i], size) == 0)
            return true;
    }
    return false;
}

static bool looks_like_a_key(const char *word, size_t length)
{
    static const char *const prefixes[] = {"hf_",    "sk-",  "ghp_", "gho_",   "github_pat_",
                                           "glpat-", "AKIA", "xox",  "nvapi-", "eyJ"};
    for (size_t i = 0; length >= 20 && i < COUNT_OF(prefixes); i++)
        if (starts_with(word, prefixes[i]))
            return true;
    return false;
}

// Appends the mask in place of the value after a secret's name, and returns the text after it.
static const char *mask_value(struct buffer *text, const char *next, bool to_the_end)
{
    size_t gap = strspn(next, "=: \t\"'");
    bool quoted = gap && (next[gap - 1] == '"' || next[gap - 1] == '\'');
    buffer_append(text, next, gap);
    buffer_append(text, mask, strlen(mask));
    const char *closing = quoted && next[gap - 1] == '"' ? "\"" : "'";
    next += gap;
    if (strncasecmp(next, "bearer ", 7) == 0 || strncasecmp(next, "basic ", 6) == 0)
        next = strchr(next, ' ') + 1;
    return next + strcspn(next, to_the_end ? "" : quoted ? closing : " \t\n");
}

// The length of "user:password" at `authority`, or 0.
static size_t credentials_length(const char *authority)
{
    const char *at = memrchr(authority, '@', strcspn(authority, "/ \t\n"));
    return at ? at - authority : 0;
}

void put_masked(struct buffer *out, const char *argument, struct masking *masking)
{
    if (masking->value_is_secret && !starts_with(argument, "--")) {
        put_text(out, NULL, mask);
        masking->value_is_secret = false;
        return;
    }
    masking->value_is_secret = false;
    struct buffer text = {0};
    for (const char *next = argument; *next;) {
        const char *word = next;
        while (is_name_character(*next))
            next++;
        size_t length = next - word;
        if (looks_like_a_key(word, length)) {
            buffer_append(&text, mask, strlen(mask));
        } else if (length) {
            buffer_append(&text, word, length);
            char after = next[strspn(next, "\"'] ")];
            bool is_option = *word == '-', assigned = after == '=' || after == ':';
            if (!names_a_secret(word, length))
                continue;
            if (assigned || (is_option && *next == ' ')) {
                size_t closers = strspn(next, "\"']");
                buffer_append(&text, next, closers);
                next = mask_value(&text, next + closers, word == argument && *next == '=');
            } else {
                masking->value_is_secret = is_option && !*next;
            }
        } else if (starts_with(next, "://") && credentials_length(next + 3)) {
            buffer_append(&text, "://***", 6);
            next += 3 + credentials_length(next + 3);
        } else {
            buffer_append(&text, next++, 1);
        }
    }
    put_text_span(out, NULL, text.data ?: "", text.length);
    buffer_free(&text);
}
