// What the files that word findings share. Each kind has a function, which WORDS begins.
#pragma once

#include "findings/finding.h"

struct finding_words {
    const char *message, *fix; // `fix` may be NULL
};

#define WORDS(name)                                                                          \
    struct finding_words name##_words(const struct process *process __attribute__((unused)), \
                                      const __typeof__(((struct finding *)0)->name) *facts   \
                                      __attribute__((unused)))

#define X(name, ...) WORDS(name);
ALL_FINDINGS(X)
#undef X

static inline struct finding_words say(const char *message, const char *fix)
{
    return (struct finding_words){message, fix};
}
