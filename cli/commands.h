// The subcommands. Each takes the arguments after "ctxtrace", and returns the exit status.
#pragma once

#include <getopt.h>

#include "analysis/walk.h"

#define COMMANDS(X)                                                         \
    X(run, "record a program, then print its report")                       \
    X(report, "explain a recorded run")                                     \
    X(inspect, "predict start-up from binaries, with no GPU")               \
    X(diff, "say what differs between two runs or builds, and why")         \
    X(check, "fail if a program breaks a rule about CUDA's start-up")       \
    X(export, "write a run as a Perfetto trace, or as a baseline for diff") \
    X(doctor, "say what would work on this machine")

#define X(name, summary) int command_##name(int argc, char **argv);
COMMANDS(X)
#undef X

// getopt_long, which also answers --help with `help` and quits with `status` on a bad option.
int next_option(int argc, char **argv, const char *letters, const struct option *options,
                const char *help, int status);

// The name closest to a mistyped one, as "; did you mean …?", or "".
const char *suggestion(const char *typed, const text_list *names);

int64_t count_argument(const char *option, const char *text);

// Options of every command that reads a run.
enum { OPTION_UNTIL = 1000, OPTION_SYSROOT, OPTION_DEPS, OPTION_ARCH, OPTION_NO_NEEDED };
#define LAST_OPTIONS                                                                      \
    {"sysroot", required_argument, NULL, OPTION_SYSROOT},                                 \
        {"deps", required_argument, NULL, OPTION_DEPS}, {"help", no_argument, NULL, 'h'}, \
    {                                                                                     \
        0                                                                                 \
    }
#define READING_OPTIONS {"until", required_argument, NULL, OPTION_UNTIL}, LAST_OPTIONS
#define LAST_HELP                                                                  \
    "  --sysroot DIR     find the program's files under DIR, as for a container\n" \
    "  --deps FILE       take the headers that were read from this nvcc -M output\n"
#define READING_HELP "  --until SECONDS   look only at that much of each process's life\n" LAST_HELP

// And of every command that takes binaries.
#define BINARY_OPTIONS                                   \
    {"arch", required_argument, NULL, OPTION_ARCH},      \
    {                                                    \
        "no-needed", no_argument, NULL, OPTION_NO_NEEDED \
    }
#define BINARY_HELP                                                                \
    "  --arch ARCH       predict for this GPU, as in sm_90 (default: the newest\n" \
    "                    that the binary has code for)\n"                          \
    "  --no-needed       leave out the libraries that the binary needs\n"

struct reading {
    struct resolver_options resolver;
    int64_t until;
    int architecture; // or 0
    bool without_needed;
};
#define DEFAULT_READING  \
    {                    \
        .until = UNKNOWN \
    }
void take_reading_option(struct reading *reading, int option);

// With no paths it opens the default folder. Quits if there is no run.
struct walk open_run(const struct reading *reading, char *const *paths, size_t count);
// The same for binaries, whose one process is predicted. Quits if a file cannot be read.
struct walk open_binaries(const struct reading *reading, char *const *paths, size_t count);
void close_run(struct walk *walk);

// Names on stderr what a walk could not read, and quits if it found no process.
void complain_of_gaps(const struct walk *walk, size_t processes);

// Each quits if the file cannot be written.
FILE *create_output(const char *path);
void close_output(FILE *file, const char *path);

// Quits unless all of stdout was written.
void finish_output(void);
