#include "shim/config.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "shim/command_line.h"
#include "shim/log.h"
#include "shim/shim.h"

static struct config settings;
static bool bad_window, bad_names, bad_quiet, bad_record_arguments;

static void read_settings(void)
{
    static char directory[PATH_MAX];
    uint64_t root;
    settings.output = copy_text(getenv(ENV_OUTPUT));
    settings.run_folder = copy_text(getenv(ENV_RUN_FOLDER));
    settings.directory = getcwd(directory, sizeof directory) ?: ".";
    settings.is_root = parse_count(getenv(ENV_ROOT_PID) ?: "", &root) && root == (uint64_t)getpid();
    bad_window = !parse_window(getenv(ENV_WINDOW), &settings.window);
    bad_names = !parse_names(getenv(ENV_NAMES), &settings.names);
    bad_quiet = !parse_switch(getenv(ENV_QUIET), &settings.quiet);
    bool record_arguments;
    bad_record_arguments = !parse_switch(getenv(ENV_RECORD_ARGUMENTS), &record_arguments);
    read_command_line(&settings.command, record_arguments);
    placement_read(&settings.placement);
    log_remember_stderr();
}

const struct config *config(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &settings;
}

void warn_of_bad_settings(void)
{
    if (bad_window)
        warn(ENV_WINDOW " takes " WINDOW_HELP "; using %d.", DEFAULT_WINDOW);
    if (bad_names)
        warn(ENV_NAMES " takes 0, 1 or all; using 0.");
    if (bad_quiet)
        warn(ENV_QUIET " takes 0 or 1; using 0.");
    if (bad_record_arguments)
        warn(ENV_RECORD_ARGUMENTS " takes 0 or 1; using 0.");
}
