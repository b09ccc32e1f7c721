// Runs a program under the shim.
#pragma once

#include <stdbool.h>

#include "common/run_folder.h"
#include "sampler/ready.h"

// As env(1) uses them.
enum { EXIT_OWN_FAILURE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

// How long the descendants of a command that has ended get.
#define STRAGGLER_SECONDS 10

struct recording {
    const char *output;
    int failure_status; // to quit with if the recording cannot be set up
    bool waits_for_all; // for descendants that outlive the command, too
    bool stops_at_ready;
    struct ready_watch ready;
    bool was_ready;
    struct placement placement;
    struct run_folder folder;
    int wait_status;
    bool started, traced, was_stopped;
};

// Sets a variable for the shim from an option. Quits on a bad value.
void set_window(const struct recording *recording, const char *text);
void set_names(const struct recording *recording, const char *text);

void set_ready(struct recording *recording, const char *text);

// Creates the run's folder and sets the environment.
void prepare_recording(struct recording *recording);

// Runs the command to its end, sampling it and forwarding signals to it.
void record_command(struct recording *recording, char **command);

// Ends as the command did.
_Noreturn void pass_on_status(int wait_status);

// A path below the working directory, made relative to it.
const char *near_path(const char *path);

#define NOT_TRACED "%s left no trace. LD_PRELOAD does not reach a static or set-user-ID program."

#define READY_OPTIONS                        \
    {"ready", required_argument, NULL, 'r'}, \
    {                                        \
        "stop", no_argument, NULL, 's'       \
    }
#define READY_OPTIONS_HELP                                                             \
    "  --ready WHEN      start-up ends at log:REGEX, file:PATH, port:N, cmd:COMMAND\n" \
    "                    or exit (default: the end of the last GPU work)\n"            \
    "  --stop            end the command and its descendants there\n"
