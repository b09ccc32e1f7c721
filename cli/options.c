// What the commands share: parsing options and opening a run.
#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

#include "analysis/prediction.h"
#include "binary/depfile.h"
#include "cli/commands.h"
#include "common/settings.h"
#include "report/layout/terminal.h"
#include "report/words/process.h"

static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b), *row = pool_alloc((length + 1) * sizeof *row);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (*a != b[j - 1]),
                   gapped = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replaced < gapped ? replaced : gapped;
        }
    }
    return row[length];
}

const char *suggestion(const char *typed, const text_list *names)
{
    const char *closest = NULL;
    size_t distance = 3;
    each(name, *names) {
        if (edit_distance(typed, name) < distance) {
            distance = edit_distance(typed, name);
            closest = name;
        }
    }
    return closest ? format("; did you mean %s?", closest) : "";
}

int next_option(int argc, char **argv, const char *letters, const struct option *options,
                const char *help, int status)
{
    int mode = (int)strspn(letters, "+-");
    opterr = 0;
    int option =
        getopt_long(argc, argv, format("%.*s:%sh", mode, letters, letters + mode), options, NULL);
    if (option == 'h') {
        fputs(help, stdout);
        finish_output();
        exit(0);
    }
    if (option == ':')
        quit(status, "%s needs a value; see ctxtrace %s --help", argv[optind - 1], argv[0]);
    if (option == '?') {
        text_list names = {0};
        for (; options->name; options++)
            APPEND(names, format("--%s", options->name));
        const char *typed = optopt && !starts_with(argv[optind - 1], "--") ? format("-%c", optopt)
                                                                           : argv[optind - 1];
        const char *hint = suggestion(copy_span(typed, strcspn(typed, "=")), &names);
        quit(status, "%s does not take %s%s", argv[0], typed,
             *hint ? hint : format("; see ctxtrace %s --help", argv[0]));
    }
    return option;
}

int64_t count_argument(const char *option, const char *text)
{
    uint64_t count;
    if (!parse_count(text, &count))
        quit(EXIT_TROUBLE, "%s takes a whole number, not '%s'", option, text);
    return (int64_t)count;
}

static void read_depfile(struct reading *reading, const char *path)
{
    struct buffer content = {0};
    const char *problem = read_text_file(path, &content), *text = content.data;
    problem = problem ?: check_encoding(&text, content.length);
    rule_list rules = parse_depfile(problem ? "" : text);
    if (!rules.count)
        quit(EXIT_TROUBLE, "--deps %s: %s", path,
             problem ?: "it holds no rule; make it with nvcc -M");
    each(files, rules)
        APPEND(reading->resolver.depfiles, files);
    buffer_free(&content);
}

// sm_90, sm90a, compute_90, 90 and 9.0 are all one GPU.
static int architecture_argument(const char *text)
{
    const char *next = text + strspn(text, " ");
    if (strncasecmp(next, "sm", 2) == 0 || strncasecmp(next, "compute", 7) == 0)
        next += strcspn(next, "0123456789");
    char *end = (char *)next;
    long number = isdigit((unsigned char)*next) ? strtol(next, &end, 10) % 10000 : 0;
    if (end[0] == '.' && isdigit((unsigned char)end[1])) {
        number = 10 * number + end[1] - '0';
        end += 2;
    }
    end += *end && strchr("afAF", *end);
    if (end[strspn(end, " ")] || number < 30 || number > 999)
        quit(EXIT_TROUBLE, "--arch takes one GPU architecture, such as sm_90 or 9.0, not '%s'",
             text);
    return (int)number;
}

void take_reading_option(struct reading *reading, int option)
{
    uint64_t nanoseconds;
    struct stat status;
    if (option == OPTION_UNTIL) {
        if (!parse_duration(optarg, &nanoseconds))
            quit(EXIT_TROUBLE, "--until takes seconds, such as 30, 2.5 or 5m, not '%s'", optarg);
        reading->until = (int64_t)nanoseconds;
    } else if (option == OPTION_SYSROOT) {
        if (stat(optarg, &status) != 0 || !S_ISDIR(status.st_mode))
            quit(EXIT_TROUBLE, "--sysroot %s is not a folder", optarg);
        reading->resolver.sysroot = optarg;
    } else if (option == OPTION_DEPS) {
        read_depfile(reading, optarg);
    } else if (option == OPTION_ARCH) {
        reading->architecture = architecture_argument(optarg);
    } else if (option == OPTION_NO_NEEDED) {
        reading->without_needed = true;
    }
}

struct walk open_run(const struct reading *reading, char *const *paths, size_t count)
{
    struct walk walk = {.rank = UNKNOWN, .pid = UNKNOWN, .progress = show_progress};
    const char *problem =
        find_run(&walk.run, count ? paths : (char *[]){DEFAULT_OUTPUT}, count ?: 1);
    if (problem)
        quit(EXIT_TROUBLE, "%s", problem);
    walk.loading =
        (struct load_options){resolver_open(walk.run.folder, &reading->resolver), reading->until};
    return walk;
}

struct walk open_binaries(const struct reading *reading, char *const *paths, size_t count)
{
    struct walk walk = {.rank = UNKNOWN,
                        .pid = UNKNOWN,
                        .loading = {resolver_open(NULL, &reading->resolver), UNKNOWN}};
    const char *problem;
    for (size_t i = 0; i < count; i++)
        APPEND(walk.run.files, paths[i]);
    walk.predicted = predict_process(
        (struct program){walk.loading.resolver, reading->architecture}, &walk.run.files,
        &(struct gathering_options){reading->resolver.sysroot, !reading->without_needed}, &problem);
    if (problem)
        quit(EXIT_TROUBLE, "%s", problem);
    return walk;
}

void complain_of_gaps(const struct walk *walk, size_t processes)
{
    if (choice_text(&walk->run))
        complain("%s", choice_text(&walk->run));
    each_omission(omission, walk, UNREADABLE)
        complain("skipped %s", omission_text(omission));
    each_omission(omission, walk, UNTRACED)
        complain("%s", omission_text(omission));
    if (!processes)
        quit(EXIT_TROUBLE, "%s has no readable trace", walk->run.folder);
}

void close_run(struct walk *walk)
{
    resolver_close(walk->loading.resolver);
}

FILE *create_output(const char *path)
{
    FILE *file = fopen(path, "we");
    if (!file)
        quit(EXIT_TROUBLE, "cannot write %s: %s", path, strerror(errno));
    return file;
}

void close_output(FILE *file, const char *path)
{
    if (ferror(file) | fclose(file))
        quit(EXIT_TROUBLE, "cannot write %s: %s", path, strerror(errno));
}

void finish_output(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        quit(EXIT_TROUBLE, "cannot write the output: %s", strerror(errno));
}
