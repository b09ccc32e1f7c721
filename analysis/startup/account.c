#include "analysis/startup/account.h"

#include <string.h>

#include "common/text.h"
#include "util/json.h"

#define LEAST_STRAGGLING_NS 500000000
#define DYING_NS 300000000

struct tally {
    cost_list costs;
    struct map by_key, instances;
};

struct activity activity_in_step(const struct step *step)
{
    if (!step->stretch)
        return (struct activity){DOING_UNKNOWN};
    struct activity activity = step->stretch->activity;
    if (step->waiter && activity.kind != DOING_UNSAMPLED_CODE)
        activity.site = activity.site ?: step->waiter->activity.site;
    if (step->waiter && activity.kind == DOING_COMPILE && step->waiter->sample->place &&
        !same_text(activity.name, step->waiter->sample->place->compiler))
        activity.owner = activity.owner ?: step->waiter->sample->place->compiler;
    return activity;
}

static const char *site_key(const struct frame *site)
{
    return site ? format("%s:%ld", site->file ?: site->function ?: "", site->line) : "";
}

static void add_step(struct tally *tally, const struct step *step)
{
    struct activity activity = activity_in_step(step);
    const struct stretch *stretch = step->stretch;
    const struct place *place = stretch ? stretch->sample->place : NULL;
    const struct tree_process *process = stretch ? stretch->process : NULL;
    const char *package = place ? place->package : NULL;
    struct cost **cost = (struct cost **)map_text(
        &tally->by_key, format("%d %p %s\n%s\n%s\n%s\n%s", activity.kind, (const void *)process,
                               activity.name ?: "", activity.owner ?: "", package ?: "",
                               site_key(activity.site), site_key(activity.next_site)));
    if (!*cost) {
        *cost = APPEND(tally->costs, NEW(struct cost));
        **cost = (struct cost){activity, process, package,
                               .count_is_sampled = stretch && !stretch->is_timed,
                               .is_own_code = place && place->code == activity.site};
        (*cost)->activity.bytes = 0;
    }
    (*cost)->ns += step->end - step->start;
    const void *instance[] = {activity.instance, activity.name};
    void **seen =
        activity.instance ? map_bytes(&tally->instances, instance, sizeof instance) : NULL;
    if (seen && !*seen) {
        *seen = *cost;
        (*cost)->count++;
        if ((*cost)->activity.bytes < LARGEST_NUMBER >> 12)
            (*cost)->activity.bytes += activity.bytes;
    }
}

static int costliest_first(const void *a, const void *b)
{
    return COMPARE(((const struct cost *)b)->ns, ((const struct cost *)a)->ns);
}

static cost_list sorted_costs(struct tally *tally)
{
    SORT(tally->costs, costliest_first);
    return tally->costs;
}

static cost_list costs_after_ready(const struct account *account)
{
    struct tally tally = {0};
    int64_t ready = account->ready.time;
    for (size_t i = 0; i < account->tree->processes.count; i++) {
        each(stretch, account->lives[i]) {
            enum activity_kind kind = stretch->activity.kind;
            // A compiler's children are counted, so its wait for them is not.
            bool only_waits = stretch->sample->state == THREAD_CHILD;
            if (stretch->end > ready && (kind == DOING_COMPILE || kind == DOING_MODULES) &&
                !only_waits)
                add_step(&tally, &(struct step){stretch->start > ready ? stretch->start : ready,
                                                stretch->end, stretch});
        }
    }
    return sorted_costs(&tally);
}

static void find_straggler(struct account *account)
{
    struct map times = {0};
    struct tally tally = {0};
    account->straggler.rank = UNKNOWN;
    each(step, account->path) {
        if (!step->holds_up_ranks)
            continue;
        int64_t rank = step->stretch->process->rank, **ns = (int64_t **)map_number(&times, rank);
        *ns = *ns ?: NEW(int64_t);
        **ns += step->end - step->start;
        if (**ns > account->straggler.ns && **ns >= LEAST_STRAGGLING_NS) {
            account->straggler.rank = rank;
            account->straggler.ns = **ns;
        }
    }
    each(step, account->path)
        if (step->holds_up_ranks && step->stretch->process->rank == account->straggler.rank)
            add_step(&tally, step);
    account->straggler.costs = sorted_costs(&tally);
}

// A process takes a moment to die, so its longest sample in that moment is where it was.
static struct last_place find_last_place(const struct tree_process *process)
{
    struct sample *const *samples = process->samples.items;
    size_t last = process->samples.count - 1, first;
    for (size_t i = last; i-- && samples[i]->end > process->end - DYING_NS;)
        if (samples[i]->place &&
            (!samples[last]->place ||
             samples[i]->end - samples[i]->start > samples[last]->end - samples[last]->start))
            last = i;
    struct activity activity = activity_in_sample(process, samples[last]);
    const char *site = site_key(activity.site);
    for (first = last; first && activity.site && samples[first - 1]->place &&
                       same_text(site_key(samples[first - 1]->place->activity.site), site);)
        first--;
    return (struct last_place){process, samples[last], activity,
                               samples[last]->end - samples[first]->start};
}

// Those in the user's own code first, since launchers and helpers only wait for them.
static int most_telling_first(const void *a, const void *b)
{
    const struct last_place *first = a, *second = b;
    return COMPARE(!first->activity.site, !second->activity.site) ?: COMPARE(second->ns, first->ns);
}

// Most processes that never use CUDA leave no trace. One that ends with a command that a signal
// ended, by its own word or a wrapper's, is taken to have shared its fate.
static bool was_cut_off(const struct tree_process *process)
{
    const struct tree_process *command = process;
    while (command->parent)
        command = command->parent;
    if (process->was_cut_off || process->has_exited)
        return process->was_cut_off;
    bool was_signalled = command->has_exited ? command->reports_signal : command->signal > 0;
    return !process->has_ended || (was_signalled && process->end > command->end - DYING_NS);
}

static void find_last_places(struct account *account)
{
    each(process, account->tree->processes) {
        if (!was_cut_off(process) || process->ended_in_cuda || !process->samples.count)
            continue;
        struct last_place place = find_last_place(process);
        if (place.activity.kind != DOING_UNKNOWN && place.activity.kind != DOING_CHILD)
            *APPEND(account->last_places, NEW(struct last_place)) = place;
    }
    SORT(account->last_places, most_telling_first);
}

const struct account *make_account(const struct tree *tree)
{
    if (!tree)
        return NULL;
    struct account *account = NEW(struct account);
    stretch_list *lives = pool_alloc(tree->processes.count * sizeof *lives);
    struct tally tally = {0};
    for (size_t i = 0; i < tree->processes.count; i++)
        lives[i] = find_stretches(tree->processes.items[i]);
    *account = (struct account){tree, lives, find_readiness(tree, lives)};
    account->path = find_path(tree, lives, account->ready);
    each(step, account->path)
        add_step(&tally, step);
    account->costs = sorted_costs(&tally);
    account->after_ready = costs_after_ready(account);
    account->packages = find_package_costs(tree, &account->path);
    find_straggler(account);
    find_last_places(account);
    return account;
}

int64_t time_doing(const cost_list *costs, enum activity_kind kind)
{
    int64_t ns = 0;
    each(cost, *costs)
        ns += cost->activity.kind == kind ? cost->ns : 0;
    return ns;
}
