// Lines on the program's stderr.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/reasons.h"

// The live log is off under CTXTRACE_QUIET and in a job of several ranks.
bool log_is_on(void);
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);

// Printed even when the log is off, but in a job by each host's first rank only.
__attribute__((format(printf, 1, 2))) void warn(const char *format, ...);

// Always printed, and at once: the process is about to be ended.
__attribute__((format(printf, 1, 2))) void log_last_words(const char *format, ...);

void log_report_command(const char *folder);

// Lasts to the end of the enclosing block.
#define IN_WORDS(reason) put_into_words(reason, (char[256]){0}, 256)

static inline double in_milliseconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / 1e6;
}
