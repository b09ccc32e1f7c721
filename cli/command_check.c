#include <strings.h>
#include <sys/wait.h>

#include "analysis/driver_state.h"
#include "binary/containers.h"
#include "cli/commands.h"
#include "cli/install.h"
#include "cli/machine.h"
#include "cli/recording.h"
#include "common/settings.h"
#include "report/layout/terminal.h"
#include "report/views/verdicts.h"
#include "report/words/units.h"

// Not "all": each million launches make a trace of some 300 MB.
#define LONG_WINDOW "1000000"

static const char help[] =
    "Usage: ctxtrace check RULE... [OPTION]... (DIR... | BINARY... | -- COMMAND...)\n"
    "Exit 0 if the trace proves every rule, 1 if one is broken, else 2.\n"
    "On binaries it predicts --no-jit, --max-internal-launches and some findings.\n"
    "\n"
    "Rules, each for every process:\n"
    "  --no-init                  CUDA is not started; needs no GPU\n"
    "  --no-context               no context is created\n"
    "  --no-jit                   the driver compiles no PTX\n"
    "  --no-errors                no CUDA call fails\n"
    "  --max-contexts N           at most N contexts are created\n"
    "  --max-internal-launches N  the driver launches at most N kernels itself\n"
    "  --max-memory MIB           the driver takes at most this much GPU memory\n"
    "  --deny FINDING[,FINDING]   the report does not have this finding\n"
    "\n"
    "Options:\n"
    "  -o, --output DIR  put the run's folder in DIR (default: ctxtrace-out)\n"
    "  --window W        as for run; " LONG_WINDOW
    " if a rule needs the window open\n" READY_OPTIONS_HELP BINARY_HELP READING_HELP "\n"
    "Examples:\n"
    "  ctxtrace check --no-init -- python -c 'import mylib'\n"
    "  ctxtrace check --max-contexts 1 --deny jit out\n"
    "  ctxtrace check --arch sm_90 --max-internal-launches 0 ./app\n";

static int64_t mebibytes_argument(const char *text)
{
    const char *unit = text + strspn(text, " 0123456789,_");
    bool gibibytes = strcasecmp(unit, "G") == 0 || strcasecmp(unit, "GiB") == 0;
    bool known = gibibytes || strcasecmp(unit, "M") == 0 || strcasecmp(unit, "MiB") == 0;
    return count_argument("--max-memory", known ? copy_span(text, unit - text) : text) %
               (INT64_MAX >> 10)
           << (gibibytes ? 10 : 0);
}

static void add_rules(rule_set *rules, enum rule_kind kind, const char *option)
{
    struct rule rule = {kind, join(option, " ", kind >= RULE_MAX_CONTEXTS ? optarg : NULL)};
    if (kind != RULE_DENY) {
        rule.limit = kind == RULE_MAX_MEMORY     ? mebibytes_argument(optarg)
                     : kind >= RULE_MAX_CONTEXTS ? count_argument(option, optarg)
                                                 : 0;
        *APPEND(*rules, NEW(struct rule)) = rule;
        return;
    }
    size_t before = rules->count;
    for (char *rest = copy(optarg), *name;
         (name = strtok_r(rest, ", ", &rest)) || rules->count == before;) {
        text_list ids = {0};
        for (enum finding_kind known = 0; known < FINDING_KIND_COUNT; known++)
            APPEND(ids, finding_type(known).id);
        rule.denied = finding_named(name ?: "");
        if (rule.denied == FINDING_KIND_COUNT)
            quit(EXIT_TROUBLE, "there is no finding '%s'%s", name ?: "",
                 *suggestion(name ?: "", &ids)
                     ? suggestion(name, &ids)
                     : format("; there are %s", join_some(&ids, SIZE_MAX)));
        rule.text = join(option, " ", finding_type(rule.denied).id);
        *APPEND(*rules, NEW(struct rule)) = rule;
    }
}

// Without a driver the runtime gives up before cuInit, and every program would seem to pass.
static bool supply_stand_in(void)
{
    if (probe_driver().works)
        return false;
    const char *path = getenv("LD_LIBRARY_PATH");
    setenv("LD_LIBRARY_PATH",
           join(installed_path(STAND_IN_FOLDER), ":", path && *path ? path : NULL), 1);
    complain(
        "there is no NVIDIA driver here, so a stand-in records cuInit and returns 100 (no GPU)");
    return true;
}

static int check_run(struct walk *walk, const rule_set *rules, const struct check_setting *setting)
{
    json_t *document = new_document();
    int status = add_verdicts(document, walk, rules, setting);
    print_document(document);
    return status;
}

static int check_command(const rule_set *rules, const struct reading *reading,
                         struct recording *recording, char **command)
{
    struct check_setting setting = {.without_gpu = supply_stand_in(), .judges_status = false};
    each(rule, *rules)
        if (rule_needs_whole_run(rule))
            setenv(ENV_WINDOW, LONG_WINDOW, 0);
    prepare_recording(recording);
    record_command(recording, command);
    char *folder = recording->folder.path;
    if (!recording->started)
        return EXIT_TROUBLE;
    if (!recording->traced)
        quit(EXIT_TROUBLE, NOT_TRACED, command[0]);
    if (recording->wait_status)
        setting.failure =
            WIFSIGNALED(recording->wait_status)
                ? format("%s was killed by signal %d", command[0], WTERMSIG(recording->wait_status))
                : format("%s exited with status %d", command[0],
                         WEXITSTATUS(recording->wait_status));
    struct walk walk = open_run(reading, &folder, 1);
    load_samples(&walk);
    if (recording->ready.is_set && recording->ready.by != READY_EXIT && !setting.failure &&
        !walk.loading.ready_us)
        setting.failure = format("%s ended before it was ready", command[0]);
    print_to(stderr); // stdout is the program's
    int status = check_run(&walk, rules, &setting);
    close_run(&walk);
    if (status)
        print_command("The full report:",
                      format("ctxtrace report %s", shell_quoted(near_path(folder))));
    return status;
}

int command_check(int argc, char **argv)
{
    enum { FIRST_RULE = 2000, FOLDER = 1 };
    static const struct option options[] = {
#define X(kind, option, argument) {option, argument, NULL, FIRST_RULE + RULE_##kind},
        RULES(X)
#undef X
            {"output", required_argument, NULL, 'o'},
        {"window", required_argument, NULL, 'w'},
        READY_OPTIONS,
        BINARY_OPTIONS,
        READING_OPTIONS};
    struct reading reading = DEFAULT_READING;
    struct recording recording = {.failure_status = EXIT_TROUBLE, .waits_for_all = true};
    rule_set rules = {0};
    LIST(char) folders = {0};
    for (int option;
         (option = next_option(argc, argv, "-o:", options, help, EXIT_TROUBLE)) != -1;) {
        if (option >= FIRST_RULE)
            add_rules(&rules, option - FIRST_RULE,
                      format("--%s", options[option - FIRST_RULE].name));
        else if (option == FOLDER)
            APPEND(folders, optarg);
        else if (option == 'o')
            recording.output = optarg;
        else if (option == 'r')
            set_ready(&recording, optarg);
        else if (option == 's')
            recording.stops_at_ready = true;
        else if (option == 'w')
            set_window(&recording, optarg);
        else
            take_reading_option(&reading, option);
    }
    if (!rules.count || !folders.count == (optind == argc))
        quit(EXIT_TROUBLE, "check needs a rule, and a folder, a binary, or -- and a command; see "
                           "ctxtrace check --help");
    if (!folders.count)
        return check_command(&rules, &reading, &recording, argv + optind);
    struct walk walk = is_binary_file(FIRST(folders))
                           ? open_binaries(&reading, folders.items, folders.count)
                           : open_run(&reading, folders.items, folders.count);
    int status = check_run(&walk, &rules, &(struct check_setting){.judges_status = true});
    close_run(&walk);
    return status;
}
