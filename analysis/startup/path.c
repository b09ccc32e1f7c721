#include "analysis/startup/path.h"

#include "common/text.h"

struct walker {
    const struct tree *tree;
    const stretch_list *lives;
    size_t *cursors;
    struct readiness ready;
    int64_t time;
    struct map indexes; // from a process to its place in the tree's list, plus one
};

// NULL if the process is not sampled now.
static const struct stretch *current(struct walker *walker, size_t index)
{
    const stretch_list *life = &walker->lives[index];
    size_t *cursor = &walker->cursors[index];
    while (*cursor < life->count && life->items[*cursor]->end <= walker->time)
        ++*cursor;
    return *cursor < life->count && life->items[*cursor]->start <= walker->time
               ? life->items[*cursor]
               : NULL;
}

// When the next stretch begins, of any process.
static int64_t next_change(struct walker *walker)
{
    int64_t next = walker->ready.time;
    for (size_t i = 0; i < walker->tree->processes.count; i++) {
        const struct stretch *now = current(walker, i);
        size_t cursor = walker->cursors[i];
        int64_t change = now                               ? now->end
                         : cursor < walker->lives[i].count ? walker->lives[i].items[cursor]->start
                                                           : next;
        next = change < next ? change : next;
    }
    return next;
}

// The process that gets ready or, before it starts, its nearest ancestor.
static const struct stretch *lead(struct walker *walker)
{
    const struct stretch *stretch = NULL;
    for (const struct tree_process *process = walker->ready.process; process && !stretch;
         process = process->parent)
        stretch = current(walker, (uintptr_t)find_number(&walker->indexes, (intptr_t)process) - 1);
    for (size_t i = 0; !stretch && i < walker->tree->processes.count; i++)
        stretch = current(walker, i);
    return stretch;
}

static bool descends_from(const struct tree_process *process, int64_t pid)
{
    while (process && process->pid != pid)
        process = process->parent;
    return process;
}

static bool is_on_this_host(const char *peer)
{
    return !peer || starts_with(peer, "127.") || starts_with(peer, "[::1]") ||
           starts_with(peer, "[::ffff:127.");
}

static bool may_wait_for(const struct stretch *waiter, const struct tree_process *other)
{
    const struct tree_process *process = waiter->process;
    if (waiter->activity.kind == DOING_CHILD)
        return descends_from(other,
                             waiter->sample->awaited > 0 ? waiter->sample->awaited : process->pid);
    if (waiter->activity.kind == DOING_NETWORK && !is_on_this_host(waiter->activity.name))
        return process->rank != UNKNOWN && other->rank != UNKNOWN && other->rank != process->rank;
    return waiter->activity.kind != DOING_DEVICE;
}

// For when nobody is at work: a child that waits for the outside says more than its parent does.
static bool has_plainer_wait(const struct stretch *other, const struct stretch *waiter)
{
    enum activity_kind kind = other->activity.kind;
    return descends_from(other->process, waiter->process->pid) &&
           (waiter->activity.kind == DOING_CHILD || kind == DOING_NETWORK ||
            kind == DOING_FILE_LOCK || kind == DOING_RANKS ||
            (kind == DOING_SLEEP && waiter->activity.kind != DOING_SLEEP));
}

// Of those at work, the one that goes on the longest.
static const struct stretch *awaited_by(struct walker *walker, const struct stretch *waiter)
{
    const struct stretch *busy = NULL, *idle = waiter;
    for (size_t i = 0; i < walker->tree->processes.count; i++) {
        const struct stretch *other = current(walker, i);
        if (!other || other == waiter || !may_wait_for(waiter, other->process))
            continue;
        // A sleep that outlasts the wait is not what ended it.
        bool sleeps_on = other->activity.kind == DOING_SLEEP && other->end > walker->ready.time &&
                         walker->ready.how < READY_AT_EXIT;
        if (other->busy_until > (busy ? busy->busy_until : 0) && !sleeps_on)
            busy = other;
        else if (!sleeps_on && has_plainer_wait(other, idle))
            idle = other;
    }
    return busy ?: idle;
}

static bool holds_up_ranks(struct walker *walker, const struct stretch *stretch)
{
    bool has_others = false;
    for (size_t i = 0; stretch->process->rank != UNKNOWN && i < walker->tree->processes.count;
         i++) {
        const struct stretch *other = current(walker, i);
        if (!other || other->process->rank == UNKNOWN ||
            other->process->rank == stretch->process->rank)
            continue;
        if (other->busy_until)
            return false;
        has_others = true;
    }
    return has_others && stretch->busy_until;
}

static struct step next_step(struct walker *walker)
{
    const struct stretch *stretch = lead(walker), *waiter = NULL;
    int64_t end = next_change(walker);
    if (!stretch)
        return (struct step){walker->time, end};
    bool sleeps_past_ready =
        stretch->activity.kind == DOING_SLEEP && stretch->end > walker->ready.time;
    // A compiler's wait counts as its work, unless another process does that work.
    bool compiler_waits =
        stretch->activity.kind == DOING_COMPILE && stretch->sample->state == THREAD_LOCK;
    if (!stretch->busy_until || sleeps_past_ready || compiler_waits) {
        const struct stretch *awaited = awaited_by(walker, stretch);
        if (awaited != stretch &&
            (!compiler_waits || descends_from(awaited->process, stretch->process->pid))) {
            waiter = stretch;
            stretch = awaited;
        }
    }
    return (struct step){walker->time, end, stretch, waiter, holds_up_ranks(walker, stretch)};
}

critical_path find_path(const struct tree *tree, const stretch_list *lives, struct readiness ready)
{
    struct walker walker = {tree, lives, pool_alloc(tree->processes.count * sizeof(size_t)), ready};
    critical_path path = {0};
    for (size_t i = 0; i < tree->processes.count; i++)
        *map_number(&walker.indexes, (intptr_t)tree->processes.items[i]) = (void *)(i + 1);
    while (walker.time < ready.time) {
        struct step step = next_step(&walker), *last = LAST(path);
        if (last && last->stretch == step.stretch && last->holds_up_ranks == step.holds_up_ranks)
            last->end = step.end;
        else
            *APPEND(path, NEW(struct step)) = step;
        walker.time = step.end;
    }
    return path;
}
