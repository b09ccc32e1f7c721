// The settings, as the environment had them when the process started.
#pragma once

#include <sys/stat.h>

#include "common/buffer.h"
#include "common/launcher.h"
#include "common/settings.h"

struct config {
    const char *output, *run_folder, *directory;
    struct window_limit window;
    enum names_mode names;
    struct placement placement;
    struct buffer command; // see read_command_line
    bool quiet;
    bool is_root; // `ctxtrace run` or `check` started this very process
    struct stat original_stderr;
    const char *problems[5]; // a line for each variable with a bad value, and then NULL
};

const struct config *config(void);
