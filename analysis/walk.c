#include "analysis/walk.h"

#include "analysis/driver_state.h"
#include "analysis/status.h"
#include "trace/reader.h"

struct selection {
    const struct walk *walk;
    bool selected;
};

static bool check_selection(enum record_kind kind, const json_t *header, void *data)
{
    (void)kind;
    struct selection *selection = data;
    const struct walk *walk = selection->walk;
    selection->selected = (walk->rank == UNKNOWN || walk->rank == number_of(header, "rank")) &&
                          (walk->pid == UNKNOWN || walk->pid == number_of(header, "pid"));
    return false;
}

static struct process *load_selected(struct walk *walk, const char *path)
{
    struct selection selection = {walk, walk->rank == UNKNOWN && walk->pid == UNKNOWN};
    if (!selection.selected)
        read_trace_file(path, check_selection, &selection);
    const char *problem = NULL;
    struct process *process =
        selection.selected ? load_process(path, &walk->loading, &problem) : NULL;
    if (problem)
        json_array_append_new(walk->skipped, json_text(format("%s: %s", path, problem)));
    return process;
}

struct walking {
    struct walk *walk;
    void (*visit)(struct process *process, void *data);
    void *data;
    size_t visited;
    json_t
        *ranks; // for each: true once it has been visited, else the file that would stand in for it
    json_t *gateways; // for each rank, a container or remote shell that it ran
};

static void note_idle(struct walking *walking, const struct process *process, const char *rank,
                      size_t file)
{
    const struct child *child = process->untraced;
    if (child) {
        json_t *text = json_text(format(
            "%s (%s) was not traced: %s", child->program,
            process->rank == UNKNOWN ? format("pid %ld", child->pid > 0 ? child->pid : process->pid)
                                     : format("rank %s", rank),
            child->untraced));
        if (child->uncertain)
            json_object_set_new(walking->gateways, rank, text);
        else
            json_array_append_new(walking->walk->untraced, text);
        return;
    }
    if (process->state == PROCESS_SANDBOXED)
        json_array_append_new(
            walking->walk->untraced,
            json_text(format("%s %s", process_label(process), state_text(process))));
    else if (!process->complete || process->status > 0)
        json_array_append_new(
            walking->walk->unfinished,
            json_text(format("%s: %s", process_label(process), state_text(process))));
    const json_t *known = json_object_get(walking->ranks, rank);
    if (!known || (json_is_integer(known) && process->state != PROCESS_REPLACED))
        json_object_set_new(walking->ranks, rank, json_integer((json_int_t)file));
}

static void take_file(struct walking *walking, size_t file, bool even_if_idle)
{
    void *mark = pool_mark();
    struct process *process = load_selected(walking->walk, walking->walk->run.files.items[file]);
    if (process) {
        const char *rank = format("%ld", process->rank);
        bool active = tried_to_use_cuda(process);
        if (active)
            json_object_set_new(walking->ranks, rank, json_true());
        if (active || even_if_idle) {
            walking->visit(process, walking->data);
            walking->visited++;
        } else {
            note_idle(walking, process, rank, file);
        }
        release_process(process);
    }
    pool_release(mark);
}

size_t walk_run(struct walk *walk, void (*visit)(struct process *process, void *data), void *data)
{
    struct walking walking = {walk, visit, data, 0, json_object(), json_object()};
    const char *rank;
    json_t *value;
    release_walk(walk);
    walk->skipped = json_array();
    walk->untraced = json_array();
    walk->unfinished = json_array();
    for (size_t file = 0; file < walk->run.files.count; file++) {
        take_file(&walking, file, false);
        if (walk->progress)
            walk->progress(file + 1, walk->run.files.count);
    }
    // Where CUDA was seen beyond a gateway, the preload got through.
    json_object_foreach(walking.gateways, rank, value)
        if (*rank == '-' ? !walking.visited : !json_is_true(json_object_get(walking.ranks, rank)))
            json_array_append(walk->untraced, value);
    json_object_foreach(walking.ranks, rank, value)
        if (json_is_integer(value) && (*rank != '-' || json_object_size(walking.ranks) == 1))
            take_file(&walking, json_integer_value(value), true);
    json_decref(walking.ranks);
    json_decref(walking.gateways);
    return walking.visited;
}

void release_walk(struct walk *walk)
{
    json_decref(walk->skipped);
    json_decref(walk->untraced);
    json_decref(walk->unfinished);
    walk->skipped = walk->untraced = walk->unfinished = NULL;
}
