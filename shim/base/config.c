#include "shim/base/config.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/command_line.h"
#include "shim/base/arena.h"

#define QUOTED(number) #number
#define AS_TEXT(macro) QUOTED(macro)

static struct config settings;

static void read_settings(void)
{
    static char directory[PATH_MAX];
    const char **problem = settings.problems;
    uint64_t root;
    bool record_arguments;
    settings.output = copy_text(getenv(ENV_OUTPUT));
    settings.run_folder = copy_text(getenv(ENV_RUN_FOLDER));
    settings.directory = getcwd(directory, sizeof directory) ?: ".";
    settings.is_root = parse_count(getenv(ENV_ROOT_PID) ?: "", &root) && root == (uint64_t)getpid();
    if (!parse_window(getenv(ENV_WINDOW), &settings.window))
        *problem++ = ENV_WINDOW " takes " WINDOW_HELP "; using " AS_TEXT(DEFAULT_WINDOW) ".";
    if (!parse_names(getenv(ENV_NAMES), &settings.names))
        *problem++ = ENV_NAMES " takes 0, 1 or all; using 0.";
    if (!parse_switch(getenv(ENV_QUIET), &settings.quiet))
        *problem++ = ENV_QUIET " takes 0 or 1; using 0.";
    if (!parse_switch(getenv(ENV_RECORD_ARGUMENTS), &record_arguments))
        *problem = ENV_RECORD_ARGUMENTS " takes 0 or 1; using 0.";
    read_command_line(&settings.command, record_arguments);
    placement_read(&settings.placement);
    fstat(STDERR_FILENO, &settings.original_stderr);
}

const struct config *config(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &settings;
}
