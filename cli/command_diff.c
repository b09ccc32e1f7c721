#include <sys/stat.h>

#include "analysis/baseline.h"
#include "analysis/diff.h"
#include "analysis/job_summary.h"
#include "binary/containers.h"
#include "cli/commands.h"
#include "common/format.h"
#include "report/job_report.h"
#include "report/layout/terminal.h"
#include "report/page_report.h"
#include "report/views/diff.h"
#include "report/words/changes.h"
#include "report/words/jobs.h"
#include "report/words/units.h"

static const char help[] =
    "Usage: ctxtrace diff OLD NEW [OPTION]...\n"
    "Say what differs. OLD and NEW are each a run's folder, a baseline or a binary.\n"
    "\n"
    "Options:\n"
    "  --fail-on-increase\n"
    "                    exit 1 if failures, internal launches, contexts, modules\n"
    "                    or JIT compilations rose, and 2 if that cannot be told\n"
    "  --json            print the differences as JSON\n"
    "  --html FILE       write them as a page\n" BINARY_HELP READING_HELP "\n"
    "Examples:\n"
    "  ctxtrace diff before after\n"
    "  ctxtrace diff --arch sm_90 old/app new/app\n"
    "  ctxtrace diff startup.json ctxtrace-out --fail-on-increase\n";

struct side {
    json_t *baseline;
    int64_t times[PHASE_COUNT]; // all UNKNOWN for a baseline file
};

static struct side read_side(struct reading *reading, char *path)
{
    struct side side;
    struct stat status;
    memset(side.times, 0xFF, sizeof side.times);
    bool is_binary = is_binary_file(path);
    if (!is_binary && stat(path, &status) == 0 && !S_ISDIR(status.st_mode) &&
        !ends_with(path, TRACE_SUFFIX)) {
        const char *problem;
        side.baseline = read_json_file(path, &problem);
        if (problem || (problem = accept_baseline(side.baseline)))
            quit(EXIT_TROUBLE, "%s: %s", path, problem);
        return side;
    }
    struct walk walk = is_binary ? open_binaries(reading, &path, 1) : open_run(reading, &path, 1);
    if (is_binary) {
        // So that a build that drops an architecture shows as a loss.
        reading->architecture = walk.predicted->program.architecture;
        if (walk.predicted->launches.doubt.id)
            complain("%s: %s", path, reason_text(walk.predicted->launches.doubt));
    }
    struct job_report *report = gather_job_report(&walk, NULL, NULL);
    complain_of_gaps(&walk, report->job.members.count);
    side.baseline = make_baseline(&report->job);
    for (enum phase phase = PHASE_INIT; phase <= PHASE_CONTEXTS; phase++)
        side.times[phase] = spread_of(&report->job, phase).median;
    release_job_report(report);
    close_run(&walk);
    return side;
}

static json_t *times_json(const struct side *old, const struct side *new)
{
    json_t *times = json_array();
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        if (old->times[phase] != UNKNOWN && new->times[phase] != UNKNOWN)
            json_array_append_new(
                times, JSON_OBJECT({"phase", json_text(phase_labels[phase])},
                                   {"ns", JSON_OBJECT({"old", json_count(old->times[phase])},
                                                      {"new", json_count(new->times[phase])})}));
    return times;
}

static int apply_gate(const json_t *diff)
{
    const json_t *conditions = json_object_get(diff, "not_comparable"),
                 *increases = json_object_get(diff, "increases"),
                 *unknown = json_object_get(diff, "unknown");
    bool failed = !json_array_size(conditions) && json_array_size(increases);
    const json_t *reasons = json_array_size(conditions) ? conditions : failed ? increases : unknown;
    each_element(reason, reasons)
        complain(text_of(diff, "predicted_for") ? "%s: %s (predicted)" : "%s: %s",
                 failed                  ? "failed"
                 : reasons == conditions ? "the runs are not comparable"
                                         : "cannot tell",
                 json_string_value(reason));
    return failed ? 1 : json_array_size(reasons) ? EXIT_TROUBLE : 0;
}

int command_diff(int argc, char **argv)
{
    static const struct option options[] = {{"fail-on-increase", no_argument, NULL, 'f'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"html", required_argument, NULL, 'H'},
                                            BINARY_OPTIONS,
                                            READING_OPTIONS};
    struct reading reading = DEFAULT_READING;
    bool gate = false, json = false;
    const char *html = NULL;
    for (int option; (option = next_option(argc, argv, "", options, help, EXIT_TROUBLE)) != -1;) {
        gate |= option == 'f';
        json |= option == 'j';
        html = option == 'H' ? optarg : html;
        take_reading_option(&reading, option);
    }
    if (argc - optind != 2)
        quit(EXIT_TROUBLE, "diff needs two runs or binaries, as in: ctxtrace diff before after");

    struct side old = read_side(&reading, argv[optind]);
    struct side new = read_side(&reading, argv[optind + 1]);
    json_t *diff = worded_diff(diff_baselines(old.baseline, new.baseline));
    json_object_update_new(
        diff, JSON_OBJECT({"old", json_text(argv[optind])}, {"new", json_text(argv[optind + 1])},
                          {"times", json_array_size(json_object_get(diff, "not_comparable"))
                                        ? json_array()
                                        : times_json(&old, &new)}));
    if (html) {
        FILE *page = create_output(html);
        write_diff_page(diff, page);
        close_output(page, html);
    }
    if (json) {
        write_json(json_incref(diff), stdout);
        putchar('\n');
    } else if (!html) {
        json_t *document = new_document();
        add_diff(document, diff);
        print_document(document);
    }
    int status = gate ? apply_gate(diff) : 0;
    json_decref(diff);
    json_decref(old.baseline);
    json_decref(new.baseline);
    return status;
}
