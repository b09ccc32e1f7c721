#include "common/reasons.h"

#include <stdio.h>

const char *const reason_labels[REASON_COUNT + 1] = {
#define REASON(name, label, words) label,
#include "common/reasons.def"
};

char *put_into_words(struct reason reason, char *text, size_t size)
{
    static const char *const patterns[] = {
#define REASON(name, label, words) words,
#include "common/reasons.def"
    };
    snprintf(text, size, patterns[reason.id], reason.detail ?: "");
    return text;
}

const char *write_digits(long number, char text[static 24])
{
    snprintf(text, 24, "%ld", number);
    return text;
}
