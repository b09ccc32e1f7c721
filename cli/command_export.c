#include <strings.h>

#include "analysis/baseline.h"
#include "binary/containers.h"
#include "cli/commands.h"
#include "report/job_report.h"
#include "report/layout/perfetto.h"
#include "report/layout/terminal.h"

static const char help[] =
    "Usage: ctxtrace export --format FORMAT [DIR]... [OPTION]...\n"
    "Write the run in DIR (default: ctxtrace-out) to stdout. A baseline can also\n"
    "be made of binaries.\n"
    "\n"
    "Formats:\n"
    "  perfetto          a timeline for ui.perfetto.dev\n"
    "  baseline          a small file to commit, which diff takes as OLD\n"
    "\n"
    "Options:\n"
    "  -o, --output FILE write to FILE\n" BINARY_HELP READING_HELP "\n"
    "Examples:\n"
    "  ctxtrace export --format perfetto out > timeline.json\n"
    "  ctxtrace export --format baseline out > startup.json\n";

static size_t write_baseline(struct walk *walk, FILE *out)
{
    struct job_report *report = gather_job_report(walk, NULL, NULL);
    size_t count = report->job.members.count;
    json_t *baseline = make_baseline(&report->job);
    if (count) {
        json_dumpf(baseline, out, JSON_INDENT(1) | JSON_SORT_KEYS | JSON_ENSURE_ASCII);
        fputc('\n', out);
    }
    if (count && !report->job.complete)
        complain(
            "this run's trace is incomplete, so --fail-on-increase cannot pass with this baseline");
    json_decref(baseline);
    release_job_report(report);
    return count;
}

int command_export(int argc, char **argv)
{
    static const struct option options[] = {{"format", required_argument, NULL, 'f'},
                                            {"output", required_argument, NULL, 'o'},
                                            BINARY_OPTIONS,
                                            READING_OPTIONS};
    struct reading reading = DEFAULT_READING;
    const char *kind = "", *output = NULL;
    for (int option; (option = next_option(argc, argv, "o:", options, help, EXIT_TROUBLE)) != -1;) {
        kind = option == 'f' ? optarg : kind;
        output = option == 'o' ? optarg : output;
        take_reading_option(&reading, option);
    }
    bool perfetto = strcasecmp(kind, "perfetto") == 0;
    if (!perfetto && strcasecmp(kind, "baseline") != 0)
        quit(EXIT_TROUBLE, "export needs --format perfetto or --format baseline");

    bool of_binaries = !perfetto && optind < argc && is_binary_file(argv[optind]);
    struct walk walk =
        (of_binaries ? open_binaries : open_run)(&reading, argv + optind, argc - optind);
    FILE *out = output ? create_output(output) : stdout;
    complain_of_gaps(&walk, perfetto ? write_perfetto(&walk, out) : write_baseline(&walk, out));
    close_run(&walk);
    if (output)
        close_output(out, output);
    return 0;
}
