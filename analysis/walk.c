#include "analysis/walk.h"

#include "analysis/driver_state.h"
#include "analysis/load/reader.h"
#include "analysis/startup/intervals.h"
#include "analysis/startup/samples.h"

// What was found of one rank, or of all the processes that have none.
struct rank_state {
    int64_t rank;
    bool visited;
    const char *stand_in;     // the trace of a process that did not use CUDA
    struct omission *gateway; // a container or remote shell that it ran
};

struct walking {
    struct walk *walk;
    void (*visit)(const struct process *process, void *data);
    void *data;
    size_t visited;
    struct omission **last;
    struct rank_state *ranks;
    size_t rank_count;
    json_t *rank_places; // the pool is released after each process, so its maps cannot serve
};

static struct rank_state *state_of(struct walking *walking, int64_t rank)
{
    const char *key = format("%ld", rank);
    if (!json_object_get(walking->rank_places, key)) {
        json_object_set_new(walking->rank_places, key,
                            json_integer((json_int_t)walking->rank_count));
        walking->ranks[walking->rank_count++].rank = rank;
    }
    return &walking->ranks[number_of(walking->rank_places, key)];
}

static struct omission *lasting_omission(struct omission omission)
{
    omission.path = lasting_copy(omission.path);
    omission.why.detail = lasting_copy(omission.why.detail);
    return memcpy(lasting_alloc(sizeof omission), &omission, sizeof omission);
}

static void omit(struct walking *walking, struct omission *omission)
{
    *walking->last = omission;
    walking->last = &omission->next;
}

static bool is_selected(const struct walk *walk, const char *path)
{
    struct process_record process;
    if (walk->rank == UNKNOWN && walk->pid == UNKNOWN)
        return true;
    return !read_process_record(path, &process) &&
           (walk->rank == UNKNOWN || walk->rank == read_rank(path)) &&
           (walk->pid == UNKNOWN || walk->pid == value_of(process.pid));
}

static void note_untraced(struct walking *walking, const struct process *process)
{
    const struct child *child = process->untraced;
    struct omission *omission = lasting_omission(
        (struct omission){NULL, UNTRACED, child->program, child->missed, standing_of(process)});
    if (child->pid > 0)
        omission->process.pid = child->pid;
    if (child->uncertain)
        state_of(walking, process->rank)->gateway = omission;
    else
        omit(walking, omission);
}

static void note_idle(struct walking *walking, const struct process *process)
{
    struct rank_state *rank = state_of(walking, process->rank);
    if (!process->complete || process->status > 0)
        omit(walking, lasting_omission((struct omission){
                          .kind = process->state == PROCESS_SANDBOXED ? UNTRACED : UNFINISHED,
                          .process = standing_of(process)}));
    if (!rank->stand_in || process->state != PROCESS_REPLACED)
        rank->stand_in = process->trace_path;
}

static void take_file(struct walking *walking, const char *path, bool even_if_idle)
{
    void *mark = pool_mark();
    const char *problem = NULL;
    const struct process *process = is_selected(walking->walk, path)
                                        ? analyse_trace(path, &walking->walk->loading, &problem)
                                        : NULL;
    struct tree *tree = walking->walk->tree;
    if (process && tree && !tree->has_traces)
        add_trace_to_tree(tree, process);
    if (problem) {
        omit(walking,
             lasting_omission((struct omission){NULL, UNREADABLE, path, BECAUSE(OTHER, problem)}));
    } else if (process && (even_if_idle || tried_to_use_cuda(process))) {
        state_of(walking, process->rank)->visited = true;
        walking->visit(process, walking->data);
        walking->visited++;
    } else if (process && process->untraced) {
        note_untraced(walking, process);
    } else if (process) {
        note_idle(walking, process);
    }
    pool_release(mark);
}

size_t walk_run(struct walk *walk, void (*visit)(const struct process *process, void *data),
                void *data)
{
    if (walk->predicted) {
        visit(walk->predicted, data);
        return 1;
    }
    const text_list *files = &walk->run.files;
    struct walking walking = {walk,
                              visit,
                              data,
                              .last = &walk->omissions,
                              .rank_places = json_object(),
                              .ranks = pool_alloc(2 * files->count * sizeof(struct rank_state))};
    walk->omissions = NULL;
    for (size_t i = 0; i < files->count; i++) {
        take_file(&walking, files->items[i], false);
        if (walk->progress)
            walk->progress(i + 1, files->count);
    }
    if (walk->tree)
        walk->tree->has_traces = true;
    const struct rank_state *end = walking.ranks + walking.rank_count;
    size_t ranks_with_traces = 0;
    for (const struct rank_state *rank = walking.ranks; rank < end; rank++) {
        // Where CUDA was seen beyond a gateway, the preload got through.
        if (rank->gateway && (rank->rank == UNKNOWN ? !walking.visited : !rank->visited))
            omit(&walking, rank->gateway);
        ranks_with_traces += rank->visited || rank->stand_in;
    }
    for (const struct rank_state *rank = walking.ranks; rank < end; rank++)
        if (!rank->visited && rank->stand_in && (rank->rank != UNKNOWN || ranks_with_traces == 1))
            take_file(&walking, rank->stand_in, true);
    json_decref(walking.rank_places);
    return walking.visited;
}

bool has_omission(const struct walk *walk, enum omission_kind kind)
{
    each_omission(omission, walk, kind)
        return true;
    return false;
}

void load_samples(struct walk *walk)
{
    const struct tree *tree = walk->tree =
        load_tree(&walk->run.samples, walk->loading.resolver, walk->loading.until);
    if (tree && tree->ready.time != UNKNOWN && tree->ready.by != READY_EXIT &&
        !tree->ready.was_missed)
        walk->loading.ready_us = tree->origin_us + tree->ready.time / 1000;
}
