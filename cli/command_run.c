#include "cli/commands.h"
#include "cli/recording.h"
#include "common/settings.h"
#include "report/layout/terminal.h"
#include "report/text_report.h"

static const char help[] =
    "Usage: ctxtrace run [OPTION]... -- COMMAND [ARGUMENT]...\n"
    "Record COMMAND, then print its report on stderr.\n"
    "\n"
    "Options:\n"
    "  -o, --output DIR  put the run's folder in DIR (default: ctxtrace-out)\n" READY_OPTIONS_HELP
    "  --names           observe internal kernels, up to the program's first own\n"
    "  --names=all       the same, for the whole window; a device fault is fatal\n"
    "  --window W        record each launch, memset and copy until W: a count\n"
    "                    (default: 1000), a time such as 120s, or all\n"
    "  --record-arguments\n"
    "                    keep every argument in the trace, secrets included\n"
    "\n"
    "Examples:\n"
    "  ctxtrace run -- ./app\n"
    "  ctxtrace run --ready port:8000 --stop -- python serve.py\n"
    "  mpirun -n 8 ctxtrace run -o out -- ./app\n";

static void report_on(struct recording *recording)
{
    static char buffer[BUFSIZ];
    char *folder = recording->folder.path;
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    print_to(stderr);
    struct walk walk = open_run(&(struct reading)DEFAULT_READING, &folder, 1);
    load_samples(&walk);
    print_report(&walk, VIEW_SUMMARY);
    close_run(&walk);
    print_command("To see it again:",
                  format("ctxtrace report %s", shell_quoted(near_path(folder))));
}

int command_run(int argc, char **argv)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"window", required_argument, NULL, 'w'},
                                            {"names", optional_argument, NULL, 'n'},
                                            {"record-arguments", no_argument, NULL, 'a'},
                                            READY_OPTIONS,
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct recording recording = {.failure_status = EXIT_OWN_FAILURE};
    for (int option;
         (option = next_option(argc, argv, "+o:", options, help, EXIT_OWN_FAILURE)) != -1;) {
        if (option == 'o')
            recording.output = optarg;
        else if (option == 'n')
            set_names(&recording, optarg);
        else if (option == 'r')
            set_ready(&recording, optarg);
        else if (option == 's')
            recording.stops_at_ready = true;
        else if (option == 'a')
            setenv(ENV_RECORD_ARGUMENTS, "1", 1);
        else
            set_window(&recording, optarg);
    }
    if (optind == argc)
        quit(EXIT_OWN_FAILURE, "run needs a command, as in: ctxtrace run -- ./app");

    prepare_recording(&recording);
    bool is_rank = is_one_of_many(&recording.placement);
    if (is_rank && recording.placement.rank == 0)
        complain("the job's report: ctxtrace report %s",
                 shell_quoted(near_path(recording.folder.path)));
    record_command(&recording, argv + optind);
    if (is_rank)
        pass_on_status(recording.wait_status);
    char *folder = recording.folder.path;
    if (recording.started && !find_run(&(struct run){0}, &folder, 1))
        report_on(&recording);
    else if (recording.started)
        complain(NOT_TRACED, argv[optind]);
    pass_on_status(recording.wait_status);
}
