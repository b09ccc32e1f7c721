#include "analysis/startup/ready.h"

#define SECOND 1000000000L
// Start-up has settled when none of its work is done for this long, and for half its own length.
#define QUIET_NS (10 * SECOND)
// GPU work that goes on for longer than this after that is the program's main work.
#define LONGEST_FIRST_WORK_NS (60 * SECOND)

static bool is_startup_work(const struct stretch *stretch)
{
    enum activity_kind kind = stretch->activity.kind;
    return (kind >= DOING_IMPORT && kind <= DOING_CONSTRUCTOR) || kind == DOING_WEIGHTS ||
           (kind >= DOING_COMPILE && kind <= DOING_MODULES);
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct stretch *)a)->start, ((const struct stretch *)b)->start);
}

// The last start-up work before a quiet time, once CUDA has started; or NULL.
static const struct stretch *last_startup_work(const struct tree *tree, const stretch_list *lives)
{
    stretch_list work = {0};
    for (size_t i = 0; i < tree->processes.count; i++)
        each(stretch, lives[i])
            if (is_startup_work(stretch))
                APPEND(work, stretch);
    SORT(work, by_start);
    const struct stretch *last = NULL;
    bool has_loaded_code = false;
    each(stretch, work) {
        int64_t quiet = last ? stretch->start - last->end : 0;
        if (has_loaded_code && quiet > QUIET_NS && quiet > last->end / 2)
            break;
        has_loaded_code |= stretch->activity.kind == DOING_MODULES;
        last = !last || stretch->end > last->end ? stretch : last;
    }
    return last;
}

struct readiness find_readiness(const struct tree *tree, const stretch_list *lives)
{
    const struct tree_process *command = tree->processes.items[0], *worker = NULL;
    bool goes_on = false;
    each(process, tree->processes) {
        if (!process->parent) {
            command = process->end > command->end ? process : command;
            goes_on |= !process->has_ended || process->reports_signal ||
                       (process->signal > 0 && !process->has_exited);
        }
        worker = process->last_work == tree->last_work ? process : worker;
    }
    struct readiness end = {goes_on ? NEVER_READY : READY_AT_EXIT, command->end, command};
    if (tree->ready.was_missed)
        return (struct readiness){NEVER_READY, command->end, command};
    if (tree->ready.is_given && tree->ready.by != READY_EXIT && tree->ready.time != UNKNOWN)
        return (struct readiness){READY_AS_ASKED, tree->ready.time, tree->ready.command ?: command};
    if (tree->ready.is_given || tree->last_work <= 0)
        return end;

    const struct stretch *last = last_startup_work(tree, lives);
    bool worked_to_the_end = goes_on && tree->end - tree->last_work < SECOND;
    if (last && goes_on && tree->end - last->end < SECOND)
        return end;
    if (last && (worked_to_the_end || tree->last_work - last->end > LONGEST_FIRST_WORK_NS))
        return (struct readiness){READY_WHEN_SETTLED, last->end, last->process};
    return (struct readiness){READY_AT_LAST_WORK,
                              tree->last_work < tree->end ? tree->last_work : tree->end,
                              worker ?: command};
}
