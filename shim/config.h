// The settings, as the environment had them when the process started.
#pragma once

#include "trace/encode.h"
#include "trace/launcher.h"
#include "trace/settings.h"

struct config {
    const char *output, *run_folder, *directory;
    struct window_limit window;
    enum names_mode names;
    struct placement placement;
    struct buffer command; // see read_command_line
    bool quiet;
    bool is_root; // `ctxtrace run` or `check` started this very process
};

const struct config *config(void);
void warn_of_bad_settings(void);
