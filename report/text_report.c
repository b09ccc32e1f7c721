#include "report/text_report.h"

#include "analysis/ledgers.h"
#include "analysis/load/reader.h"
#include "report/layout/terminal.h"
#include "report/views/job.h"
#include "report/views/ledgers.h"
#include "report/views/lists.h"
#include "report/views/memory.h"
#include "report/views/omissions.h"
#include "report/views/startup.h"
#include "report/views/summary.h"
#include "report/words/jobs.h"
#include "report/words/process.h"

enum { MOST_IN_FULL = 3 };

static void print_process(const struct process *process, unsigned views)
{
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

static void print_remark(const char *text)
{
    json_t *document = new_document();
    paragraph(document);
    styled(document, DIM, "%s", text);
    print_document(document);
}

// A run of one process is printed as it is read.
struct lone_process {
    const struct walk *walk;
    unsigned views;
    bool has_printed_time;
};

static void print_time(const struct walk *walk, unsigned views)
{
    json_t *document = new_document();
    if (views & VIEW_SUMMARY)
        add_startup(document, make_account(walk->tree));
    if (views & VIEW_TIME)
        add_time_tree(document, make_account(walk->tree));
    paragraph(document);
    print_document(document);
}

static void print_lone_process(const struct process *process, void *data)
{
    struct lone_process *lone = data;
    if (!lone->has_printed_time)
        print_time(lone->walk, lone->views);
    lone->has_printed_time = true;
    if (lone->views != VIEW_TIME)
        print_process(process, lone->views);
    if (lone->views & VIEW_SUMMARY && !lone->walk->tree && process->init &&
        cold_start_ledger(process).total > 2000000000)
        print_remark("Under ctxtrace run, the time outside CUDA is explained too.");
}

static void print_member(const struct job *job, const struct member *member, unsigned views)
{
    void *mark = pool_mark();
    const struct process *process = reload_member(job, member);
    if (process)
        print_process(process, views);
    pool_release(mark);
}

static size_t print_several(struct walk *walk, unsigned views)
{
    struct job_report *report = gather_job_report(walk, NULL, NULL);
    const struct job *job = &report->job;
    size_t count = job->members.count;
    if (count)
        print_time(walk, views);
    if (views == VIEW_TIME) {
        // It is of the run as a whole.
    } else if (walk->rank != UNKNOWN || walk->pid != UNKNOWN ||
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

// With a second trace if a wrapper, such as env, became the program.
static bool is_one_process(const struct run *run)
{
    struct process_record first, second;
    if (run->is_job || run->files.count != 2)
        return !run->is_job && run->files.count == 1;
    return !read_process_record(run->files.items[0], &first) &&
           !read_process_record(run->files.items[1], &second) &&
           value_of(first.pid) == value_of(second.pid);
}

size_t print_report(struct walk *walk, unsigned views)
{
    if (choice_text(&walk->run))
        print_remark(choice_text(&walk->run));
    size_t count = is_one_process(&walk->run)
                       ? walk_run(walk, print_lone_process, &(struct lone_process){walk, views})
                       : print_several(walk, views);
    json_t *document = new_document();
    add_omissions(document, walk);
    print_document(document);
    return count;
}
