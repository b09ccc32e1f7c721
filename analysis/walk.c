#include "analysis/walk.h"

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

size_t walk_run(struct walk *walk, void (*visit)(struct process *process, void *data), void *data)
{
    // For each rank: true once it has been visited, else the file that would stand in for it.
    json_t *ranks = json_object(), *file;
    size_t visited = 0, done = 0;
    json_decref(walk->skipped);
    walk->skipped = json_array();
    each(path, walk->run.files) {
        void *mark = pool_mark();
        struct process *process = load_selected(walk, path);
        if (process) {
            const char *rank = format("%ld", process->rank);
            if (looked_for_cuda(process)) {
                json_object_set_new(ranks, rank, json_true());
                visit(process, data);
                visited++;
            } else if (!json_is_true(json_object_get(ranks, rank)) &&
                       (!json_object_get(ranks, rank) || process->state != PROCESS_REPLACED)) {
                json_object_set_new(ranks, rank, json_integer((json_int_t)done));
            }
            release_process(process);
        }
        pool_release(mark);
        if (walk->progress)
            walk->progress(done + 1, walk->run.files.count);
        done++;
    }
    const char *rank;
    json_object_foreach(ranks, rank, file) {
        void *mark = pool_mark();
        bool needed = json_is_integer(file) && (*rank != '-' || json_object_size(ranks) == 1);
        struct process *process =
            needed ? load_selected(walk, walk->run.files.items[json_integer_value(file)]) : NULL;
        if (process) {
            visit(process, data);
            visited++;
            release_process(process);
        }
        pool_release(mark);
    }
    json_decref(ranks);
    return visited;
}
