// The variables that steer the shim, and the values that they take.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ENV_OUTPUT "CTXTRACE_OUTPUT"
#define ENV_NAMES "CTXTRACE_NAMES"
#define ENV_WINDOW "CTXTRACE_WINDOW"
#define ENV_QUIET "CTXTRACE_QUIET"
#define ENV_RECORD_ARGUMENTS "CTXTRACE_RECORD_ARGUMENTS"

// Set by `ctxtrace run` for the programs that it starts; not for users.
#define ENV_RUN_FOLDER "CTXTRACE_RUN_FOLDER"
#define ENV_ROOT_PID "CTXTRACE_ROOT_PID"

#define SHIM_FILE "libctxtrace.so"
#define OBSERVER_FILE "ctxtrace/observer"
#define DEFAULT_OUTPUT "ctxtrace-out"
#define DEFAULT_WINDOW 1000
#define WINDOW_HELP "a count (1000), a time (120s) or all"

struct window_limit {
    uint64_t operations, nanoseconds; // UINT64_MAX where there is no limit
};

enum names_mode { NAMES_OFF, NAMES_UNTIL_FIRST_KERNEL, NAMES_ALL };

// Each takes NULL or an empty text as the default, and leaves the default when it returns false.
bool parse_window(const char *text, struct window_limit *limit);
bool parse_names(const char *text, enum names_mode *mode);
bool parse_switch(const char *text, bool *on);

// Seconds, or a number with ms, s, m or h.
bool parse_duration(const char *text, uint64_t *nanoseconds);
bool parse_count(const char *text, uint64_t *count);
