#include "report/words/startup.h"

#include <string.h>

#include "analysis/startup/samples.h"
#include "common/text.h"
#include "report/words/memory.h"
#include "report/words/stacks.h"
#include "report/words/units.h"

const char *kind_of_activity(enum activity_kind kind)
{
    static const char *const kinds[] = {
#define X(name, kind) kind,
        ACTIVITIES(X)
#undef X
    };
    return kinds[kind];
}

// The verb, and what joins it to a name.
static const char *const verbs[][2] = {
    [DOING_UNKNOWN] = {"unknown", ": "},
    [DOING_CODE] = {"running", " "},
    [DOING_UNSAMPLED_CODE] = {"running", " "},
    [DOING_IMPORT] = {"importing", " "},
    [DOING_BYTECODE] = {"compiling Python files that have no .pyc", ": "},
    [DOING_LIBRARY] = {"loading", " "},
    [DOING_CONSTRUCTOR] = {"running the constructors", " of "},
    [DOING_DISK] = {"waiting for the disk", ": "},
    [DOING_WEIGHTS] = {"loading weights", " with "},
    [DOING_COPY] = {"copying", " with "},
    [DOING_PIN] = {"pinning host memory", " with "},
    [DOING_COMPILE] = {"compiling", " with "},
    [DOING_GRAPH] = {"making CUDA graphs", ": "},
    [DOING_CUDA_START] = {"starting CUDA", ": "},
    [DOING_MODULES] = {"loading GPU code", ": "},
    [DOING_GPU_WAIT] = {"waiting for the GPU", " in "},
    [DOING_CUDA_CALL] = {"calling CUDA", ": "},
    [DOING_SLEEP] = {"sleeping", " in "},
    [DOING_LOCK] = {"waiting for a lock or a thread", ": "},
    [DOING_FILE_LOCK] = {"waiting for a file lock", " on "},
    [DOING_NETWORK] = {"waiting for the network", ": "},
    [DOING_PIPE] = {"waiting for a pipe", ": "},
    [DOING_CHILD] = {"waiting for a child", ": "},
    [DOING_EVENTS] = {"waiting for input or a timer", ": "},
    [DOING_DEVICE] = {"waiting for a device", ": "},
    [DOING_RANKS] = {"waiting for other ranks", " in "},
};

const char *activity_verb(enum activity_kind kind)
{
    return verbs[kind][0];
}

const char *own_line_text(const struct frame *site)
{
    return line_text((struct owner){.line = site});
}

const char *activity_name(const struct activity *activity)
{
    if (activity->kind != DOING_UNSAMPLED_CODE)
        return activity->kind == DOING_COMPILE ? join(activity->name, " for ", activity->owner)
                                               : activity->name;
    if (activity->site && activity->next_site)
        return format("%s between %s and %s", activity->name, own_line_text(activity->site),
                      own_line_text(activity->next_site));
    return join(join(activity->name, " after ", own_line_text(activity->site)), " before ",
                own_line_text(activity->next_site));
}

const char *activity_text(const struct activity *activity)
{
    return join(verbs[activity->kind][0], verbs[activity->kind][1], activity_name(activity));
}

const char *cost_detail(const struct cost *cost)
{
    enum { LEAST_BYTES = 1 << 20 };
    int64_t bytes = cost->activity.bytes;
    if (bytes >= LEAST_BYTES && cost->ns > 1000000)
        return format("%s, %s/s", size_text(bytes),
                      size_text((int64_t)((double)bytes * 1e9 / (double)cost->ns)));
    if (cost->activity.kind != DOING_COMPILE || cost->count < 2)
        return NULL;
    return format("%s%ld times", cost->count_is_sampled ? "at least " : "", cost->count);
}

const char *command_label(const struct tree_process *process)
{
    const char *label = NULL;
    size_t words = 0;
    each(word, process->command)
        if (*word && !starts_with(word, "--") && !strstr(word, "…") && words++ < 3)
            label = join(label, " ", file_name(word));
    // multiprocessing starts its workers so.
    each(word, process->command)
        if (same_text(word, "--multiprocessing-fork") && process->parent)
            return format("worker of %s", command_label(process->parent));
    return label ?: "?";
}

const char *tree_process_label(const struct tree_process *process)
{
    return process->rank == UNKNOWN
               ? format("%s (pid %ld)", command_label(process), process->pid)
               : format("rank %ld (%s)", process->rank, command_label(process));
}

static const char *condition_text(const struct tree *tree)
{
    const char *condition = tree->ready.condition;
    return join(ready_by_labels[tree->ready.by], ":", condition && *condition ? condition : NULL);
}

const char *ready_text(const struct account *account)
{
    static const char *const texts[] = {[READY_AT_LAST_WORK] = "the last GPU work",
                                        [READY_WHEN_SETTLED] =
                                            "when start-up work settled, inferred",
                                        [READY_AT_EXIT] = "exit",
                                        [NEVER_READY] = "not reached"};
    return texts[account->ready.how] ?: condition_text(account->tree);
}

const char *ready_headline(const struct account *account)
{
    const char *time = duration_text(account->ready.time);
    if (account->ready.how != NEVER_READY)
        return format("Ready in %s (%s)", time, ready_text(account));
    const char *text =
        format(account->ready.process->has_ended ? "Ended after %s, before it was ready"
                                                 : "Not ready after %s",
               time);
    return account->tree->ready.is_given ? format("%s (%s)", text, condition_text(account->tree))
                                         : text;
}

const char *straggler_text(const struct account *account)
{
    const struct cost *cost = FIRST(account->straggler.costs);
    if (!cost)
        return NULL;
    return format("The other ranks waited %s for rank %ld on %s, which spent %s of that %s.",
                  duration_text(account->straggler.ns), account->straggler.rank,
                  cost->process->host, duration_text(cost->ns),
                  join(activity_text(&cost->activity), " at ", own_line_text(cost->activity.site)));
}

const char *last_place_text(const struct last_place *last)
{
    return format("%s was last seen %s, for %s.", tree_process_label(last->process),
                  join(activity_text(&last->activity), " at ", own_line_text(last->activity.site)),
                  duration_text(last->ns));
}

const char *place_label(const struct place *place)
{
    if (place->module)
        return format("import %s", place->module);
    return place->frame.function ? frame_text(&place->frame) : library_name(place->frame.library);
}

text_list account_caveats(const struct account *account)
{
    const struct tree *tree = account->tree;
    text_list caveats = {0};
    // In Python, the line says nearly as much.
    bool misses_native_stacks =
        time_doing(&account->costs, DOING_UNSAMPLED_CODE) > account->ready.time / 20;
    each(lack, tree->lacks)
        if (lack->id != REASON_NO_PERF_EVENTS || misses_native_stacks)
            APPEND(caveats, format("For a process here, %s.", reason_text(*lack)));
    if (tree->files_left_out)
        APPEND(caveats,
               format("Time is followed through the first %d ranks; %zu more are left out.",
                      MOST_SAMPLE_FILES, tree->files_left_out));
    return caveats;
}
