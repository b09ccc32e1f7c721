#include "report/page_report.h"

#include "report/layout/html.h"
#include "report/views/diff.h"
#include "report/views/job.h"
#include "report/views/ledgers.h"
#include "report/views/lists.h"
#include "report/views/memory.h"
#include "report/views/omissions.h"
#include "report/views/startup.h"
#include "report/views/summary.h"
#include "report/views/timeline.h"
#include "report/words/jobs.h"
#include "report/words/process.h"

enum { MOST_DETAILED = 6, MOST_IN_A_LIST = 500 };

// Returns how many it left out.
static size_t shorten(json_t *array)
{
    size_t count = 0;
    for (; json_array_size(array) > MOST_IN_A_LIST; count++)
        json_array_remove(array, json_array_size(array) - 1);
    return count;
}

typedef void process_view(json_t *document, const struct process *process);

// A long trace's views take megabytes of the pool, which the document no longer needs.
static void add_view(json_t *document, const struct process *process, process_view *add)
{
    void *mark = pool_mark();
    add(document, process);
    pool_release(mark);
}

// Each paragraph that has a heading goes behind it, cut short.
static void add_folded(json_t *document, const struct process *process, process_view *add)
{
    json_t *view = new_document();
    add_view(view, process, add);
    each_element(part, view) {
        json_t *blocks = json_object_get(part, "blocks");
        size_t left_out = shorten(blocks);
        each_element(block, blocks)
            left_out += shorten(json_object_get(block, "rows"));
        json_object_set_new(
            part, "folded",
            json_boolean(same_text(text_of(json_array_get(blocks, 0), "type"), "heading")));
        json_array_append(document, part);
        if (left_out)
            styled(document, DIM, "and %zu more lines: --json", left_out);
    }
    json_decref(view);
}

static void add_process(json_t *document, const struct job *job, const struct member *member)
{
    void *mark = pool_mark();
    const struct process *process = reload_member(job, member);
    if (process) {
        add_view(document, process, add_tiles);
        add_view(document, process, add_title);
        add_view(document, process, add_summary);
        add_view(document, process, add_timeline);
        add_view(document, process, add_memory_picture);
        add_view(document, process, add_ledgers);
        add_folded(document, process, add_memory);
        add_folded(document, process, add_launches);
        add_folded(document, process, add_modules);
        add_folded(document, process, add_headers);
        add_folded(document, process, add_libraries);
    }
    pool_release(mark);
}

// A phase that most members have a time for, and this one has not.
static bool lacks_a_time(const struct member *member, const bool usual[PHASE_COUNT])
{
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        if (usual[phase] && member->phases[phase] == UNKNOWN)
            return true;
    return false;
}

// Its name, its host, its mark, and the time of each phase.
static json_t *rank_json(const struct job *job, const struct member *member,
                         const bool usual[PHASE_COUNT])
{
    int mark = lacks_a_time(member, usual) ? 2 : member->group != FIRST(job->groups);
    json_t *row = json_pack("[ooi]", json_text(member_text(member)), json_text(member->host), mark);
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        json_array_append_new(row, json_milliseconds(member->phases[phase]));
    return row;
}

static void add_ranks(json_t *document, const struct job *job)
{
    bool usual[PHASE_COUNT];
    json_t *phases = json_array();
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        size_t known = 0;
        each(member, job->members)
            known += member->phases[phase] != UNKNOWN;
        usual[phase] = 2 * known > job->members.count;
        json_array_append_new(phases, json_text(phase_labels[phase]));
    }
    paragraph(document);
    heading(document, "Start-up by rank and phase");
    add_block(document, "ranks",
              JSON_OBJECT({"phases", phases},
                          {"rows", JSON_ARRAY(member, job->members, rank_json(job, member, usual))},
                          {"marks", json_pack("[nss]", "below: differs from the rest",
                                              "below: a time is unknown")}));
}

static json_t *choice_json(const struct job *job, const struct member *member)
{
    json_t *document = new_document();
    add_process(document, job, member);
    return JSON_OBJECT({"label", json_text(process_label(member->standing))},
                       {"document", document});
}

size_t write_report_page(struct walk *walk, FILE *out)
{
    struct job_report *report = gather_job_report(walk, NULL, NULL);
    const struct job *job = &report->job;
    const struct member *first = job->groups.count ? FIRST(FIRST(job->groups)->members) : NULL;
    size_t count = job->members.count;
    json_t *document = new_document(), *choices = json_array();
    const struct account *account = make_account(walk->tree);
    add_startup(document, account);
    if (is_worth_explaining(account))
        add_startup_pictures(document, account);
    add_omissions(document, walk);
    paragraph(document);
    if (count > 1 || (count && job->size > 1 && walk->rank == UNKNOWN && walk->pid == UNKNOWN)) {
        add_job(document, report);
        add_ranks(document, job);
        for (size_t i = 0; i < job->groups.count && i < MOST_DETAILED; i++)
            json_array_append_new(choices,
                                  choice_json(job, job->groups.items[i]->members.items[0]));
    } else if (first) {
        add_process(document, job, first);
    }
    write_page(join("CUDA start-up", " of ", first ? first->standing.program : NULL), document,
               choices, out);
    release_job_report(report);
    return count;
}

void write_diff_page(const json_t *diff, FILE *out)
{
    json_t *document = new_document();
    styled(document, DIM, "%s → %s", text_of(diff, "old"), text_of(diff, "new"));
    add_diff(document, diff);
    write_page("What changed in CUDA's start-up", document, NULL, out);
}
