#include "common/command_line.h"

#include <errno.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "common/procfs.h"
#include "common/text.h"

enum { MAX_BYTES = 64 << 10, LONGEST_OPTION = 48 };

#define LEFT_OUT "…"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

// After any option that is not listed, the script can no longer be told from a value.
static const struct interpreter {
    const char *name;
    const char *switches;     // letters that take no value
    const char *with_a_value; // in the rest of the word, or in the next word
    char runs_a_module;
} interpreters[] = {
    {"python", "bBdEiIOPqRsSuvx", "WX", 'm'},
    {"pypy", "bBdEiIOPqRsSuvx", "WX", 'm'},
    {"sh", "aefhlmnuvx", "oO"},
    {"bash", "aefhlmnuvxE", "oO"},
    {"dash", "aefhlmnuvx", "o"},
    {"zsh", "aefhlmnuvx", "o"},
    {"perl", "tTwW", ""},
    {"ruby", "vw", ""},
    {"node", "", ""},
    {"julia", "", "pt"},
    {"Rscript", "", ""},
    {"lua", "", ""},
};

struct reading {
    struct buffer *words;
    const struct interpreter *interpreter; // NULL once the script is found, or cannot be
    enum { ANYTHING, VALUE, MODULE } expected;
    bool options_ended, left_one_out;
};

static void keep(struct reading *reading, const char *word, size_t length)
{
    buffer_append(reading->words, word, length);
    buffer_append(reading->words, "", 1);
    reading->left_one_out = false;
}

static void leave_out(struct reading *reading)
{
    if (!reading->left_one_out)
        keep(reading, LEFT_OUT, strlen(LEFT_OUT));
    reading->left_one_out = true;
}

// A version may follow the name, as in python3.13t.
static const struct interpreter *interpreter_at(const char *path)
{
    const char *name = file_name(path);
    size_t length = strcspn(name, DIGITS);
    for (size_t i = 0; i < COUNT_OF(interpreters); i++)
        if (strlen(interpreters[i].name) == length && starts_with(name, interpreters[i].name))
            return &interpreters[i];
    return NULL;
}

// In lower case only: a key in Base64 or a PEM block can start with dashes too.
static size_t long_option_length(const char *word)
{
    if (!starts_with(word, "--") || !strspn(word + 2, LOWER_CASE))
        return 0;
    size_t length = strspn(word, LOWER_CASE DIGITS "-_.");
    return length <= LONGEST_OPTION && (!word[length] || word[length] == '=') ? length : 0;
}

static void take_module(struct reading *reading, const char *name)
{
    keep(reading, "-m", 2);
    keep(reading, name, strlen(name));
    reading->interpreter = NULL;
}

static void take_short_options(struct reading *reading, const char *word)
{
    const struct interpreter *interpreter = reading->interpreter;
    const char *letter = word + 1 + strspn(word + 1, interpreter->switches);
    if (*letter && *letter == interpreter->runs_a_module) {
        if (letter[1])
            take_module(reading, letter + 1);
        else
            reading->expected = MODULE;
        return;
    }
    leave_out(reading);
    if (*letter && strchr(interpreter->with_a_value, *letter))
        reading->expected = letter[1] ? ANYTHING : VALUE;
    else if (*letter || !word[1])
        reading->interpreter = NULL;
}

static void take_word(struct reading *reading, const char *word)
{
    size_t option_length = reading->options_ended ? 0 : long_option_length(word);
    int expected = reading->expected;
    reading->expected = ANYTHING;
    reading->options_ended |= same_text(word, "--");
    if (expected == MODULE) {
        take_module(reading, word);
    } else if (expected == VALUE) {
        leave_out(reading);
    } else if (option_length) {
        keep(reading, word, option_length);
        if (word[option_length])
            leave_out(reading);
        else
            reading->interpreter = NULL; // the next word may be its value
    } else if (reading->interpreter && *word == '-') {
        take_short_options(reading, word);
    } else {
        if (reading->interpreter && access(word, F_OK) == 0)
            keep(reading, word, strlen(word));
        else
            leave_out(reading);
        reading->interpreter = NULL;
    }
}

void filter_command_line(struct buffer *words, const char *all, size_t length,
                         const char *title_stand_in, bool keep_all)
{
    // A parent may put a whole title, values and all, in place of the program's name.
    const char *program = !keep_all && strchr(all, ' ') ? title_stand_in ?: LEFT_OUT : all;
    struct reading reading = {words, interpreter_at(program)};
    keep(&reading, program, strlen(program));
    for (const char *word = all; (word += strlen(word) + 1) < all + length;) {
        if (words->length + strlen(word) > MAX_BYTES)
            leave_out(&reading);
        else if (keep_all)
            keep(&reading, word, strlen(word));
        else
            take_word(&reading, word);
    }
}

void read_command_line(struct buffer *words, bool keep_all)
{
    struct buffer all = {0};
    if (read_whole_file("/proc/self/cmdline", &all) && all.length)
        filter_command_line(words, all.data, all.length, (const char *)getauxval(AT_EXECFN),
                            keep_all);
    else
        buffer_append_text(words, program_invocation_name);
    buffer_free(&all);
}
