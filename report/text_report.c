#include "report/text_report.h"

#include "report/layout/terminal.h"
#include "report/views/job.h"
#include "report/views/ledgers.h"
#include "report/views/lists.h"
#include "report/views/memory.h"
#include "report/views/omissions.h"
#include "report/views/summary.h"
#include "report/words/jobs.h"
#include "report/words/process.h"

enum { MOST_IN_FULL = 3 };

static void print_process(const struct process *process, void *data)
{
    unsigned views = *(const unsigned *)data;
    json_t *document = new_document();
    add_title(document, process);
    if (views & VIEW_SUMMARY)
        add_summary(document, process);
    if (views & VIEW_LAUNCHES)
        add_launches(document, process);
    if (views & VIEW_MODULES)
        add_modules(document, process);
    if (views & VIEW_HEADERS)
        add_headers(document, process);
    if (views & VIEW_MEMORY)
        add_memory(document, process);
    if (views & VIEW_LEDGER)
        add_ledgers(document, process);
    if (views & VIEW_LIBRARIES)
        add_libraries(document, process);
    print_document(document);
}

static void print_member(const struct job *job, const struct member *member, unsigned views)
{
    void *mark = pool_mark();
    const struct process *process = reload_member(job, member);
    if (process)
        print_process(process, &views);
    pool_release(mark);
}

static void print_remark(const char *text)
{
    json_t *document = new_document();
    paragraph(document);
    styled(document, DIM, "%s", text);
    print_document(document);
}

static size_t print_several(struct walk *walk, unsigned views)
{
    struct job_report *report = gather_job_report(walk, NULL, NULL);
    const struct job *job = &report->job;
    size_t count = job->members.count;
    if (walk->rank != UNKNOWN || walk->pid != UNKNOWN ||
        (count <= MOST_IN_FULL && job->size <= 1 && rank_count(job) <= 1)) {
        each(member, job->members)
            print_member(job, member, views);
    } else if (views == VIEW_SUMMARY) {
        json_t *document = new_document();
        add_job(document, report);
        print_document(document);
    } else {
        json_t *document = new_document();
        if (views & VIEW_MEMORY)
            add_memory_by_rank(document, job);
        print_document(document);
        for (size_t i = 0; i < job->groups.count && i < MOST_IN_FULL; i++) {
            print_remark(format("One of %s:", members_text(&job->groups.items[i]->members)));
            print_member(job, FIRST(job->groups.items[i]->members), views);
        }
    }
    release_job_report(report);
    return count;
}

size_t print_report(struct walk *walk, unsigned views)
{
    if (choice_text(&walk->run))
        print_remark(choice_text(&walk->run));
    size_t count = walk->run.files.count == 1 && !walk->run.is_job
                       ? walk_run(walk, print_process, &views)
                       : print_several(walk, views);
    json_t *document = new_document();
    add_omissions(document, walk);
    print_document(document);
    return count;
}
