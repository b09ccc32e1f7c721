// Chooses between the report on one process and the report on a job.
#include "analysis/job_summary.h"
#include "analysis/profile.h"
#include "cli/render.h"
#include "cli/terminal.h"

enum { MOST_IN_FULL = 3, MOST_NOTES = 10 };

static void render_process(struct process *process, void *data)
{
    unsigned views = *(const unsigned *)data;
    render_title(process);
    if (views & VIEW_SUMMARY)
        render_summary(process);
    if (views & VIEW_LAUNCHES)
        render_launches(process);
    if (views & VIEW_MODULES)
        render_modules(process);
    if (views & VIEW_HEADERS)
        render_headers(process);
    if (views & VIEW_LEDGER)
        render_ledgers(process);
    if (views & VIEW_LIBRARIES)
        render_libraries(process);
}

// The profile resolves all that diff needs while the binaries are here, as gather_job does.
static void render_only_process(struct process *process, void *data)
{
    render_process(process, data);
    if (*(const unsigned *)data & VIEW_SUMMARY)
        json_decref(make_profile(process));
}

static void render_member(const struct job *job, const struct member *member, unsigned views)
{
    void *mark = pool_mark();
    struct process *process = reload_member(job, member);
    if (process) {
        render_process(process, &views);
        release_process(process);
    }
    pool_release(mark);
}

static void render_notes(const json_t *notes, const char *prefix)
{
    each_element(note, notes) if (note_index < MOST_NOTES)
        styled(YELLOW, "%s%s", prefix, json_string_value(note));
    if (json_array_size(notes) > MOST_NOTES)
        styled(YELLOW, "and %zu more: --json", json_array_size(notes) - MOST_NOTES);
}

static void render_walk_notes(const struct walk *walk)
{
    if (json_array_size(walk->untraced) || json_array_size(walk->skipped))
        paragraph();
    render_notes(walk->untraced, "");
    render_notes(walk->skipped, "Skipped ");
}

static size_t render_several(struct walk *walk, unsigned views)
{
    struct job job = gather_job(walk, NULL, NULL);
    size_t count = job.members.count;
    if (walk->rank != UNKNOWN || walk->pid != UNKNOWN ||
        (count <= MOST_IN_FULL && job.size <= 1 && rank_count(&job) <= 1)) {
        each(member, job.members)
            render_member(&job, member, views);
    } else if (views == VIEW_SUMMARY) {
        render_job(&job);
    } else {
        for (size_t i = 0; i < job.groups.count && i < MOST_IN_FULL; i++) {
            paragraph();
            styled(DIM, "One of %s:", members_text(&job.groups.items[i]->members));
            render_member(&job, FIRST(job.groups.items[i]->members), views);
        }
    }
    release_job(&job);
    return count;
}

size_t render_run(struct walk *walk, unsigned views)
{
    if (walk->run.note)
        styled(DIM, "%s", walk->run.note);
    size_t count = walk->run.files.count == 1 && !walk->run.is_job
                       ? walk_run(walk, render_only_process, &views)
                       : render_several(walk, views);
    render_walk_notes(walk);
    return count;
}
