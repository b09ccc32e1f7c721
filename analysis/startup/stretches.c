#include "analysis/startup/stretches.h"

#include "analysis/stacks.h"
#include "analysis/startup/places.h"
#include "binary/symbol_names.h"
#include "common/text.h"

typedef LIST(struct interval) interval_list;

// The outermost one, so that gcc stands for cc1 and ld.
static const struct tree_process *compiler_around(const struct tree_process *process)
{
    const struct tree_process *compiler = NULL;
    for (; process; process = process->parent)
        if (process->command.count && is_compiler(FIRST(process->command)))
            compiler = process;
    return compiler;
}

static const char *code_name(const struct frame *code)
{
    if (!code->function)
        return library_name(code->library);
    return code->python ? code->function : short_name(code->function);
}

struct activity activity_in_sample(const struct tree_process *process, const struct sample *sample)
{
    static const enum activity_kind waits[thread_state_count] = {
        [THREAD_DISK] = DOING_DISK,       [THREAD_SLEEP] = DOING_SLEEP,
        [THREAD_LOCK] = DOING_LOCK,       [THREAD_FILE_LOCK] = DOING_FILE_LOCK,
        [THREAD_NETWORK] = DOING_NETWORK, [THREAD_PIPE] = DOING_PIPE,
        [THREAD_CHILD] = DOING_CHILD,     [THREAD_EVENTS] = DOING_EVENTS,
        [THREAD_DEVICE] = DOING_DEVICE};
    const struct place *place = sample->place ?: &(struct place){0};
    struct activity activity = place->activity;
    enum activity_kind wait = waits[sample->state];
    if (sample->state == THREAD_UNSEEN)
        return (struct activity){DOING_UNKNOWN};
    // A compiler that waits for a lock waits for its own threads, as a driver does for its device.
    bool is_inner_wait =
        (wait == DOING_LOCK && activity.kind == DOING_COMPILE) ||
        (wait != DOING_DISK && (activity.kind == DOING_CUDA_CALL || activity.kind == DOING_RANKS));
    if (wait && !is_inner_wait)
        return (struct activity){wait,
                                 sample->subject,
                                 place->compiler,
                                 activity.site,
                                 .bytes = sample->read_bytes,
                                 .instance = sample};
    if (activity.kind > DOING_CODE)
        return activity;
    if (place->code)
        return (struct activity){DOING_CODE, code_name(place->code), .site = activity.site};
    return (struct activity){DOING_UNSAMPLED_CODE, file_name(FIRST(process->command) ?: "?")};
}

static int outermost_first(const void *a, const void *b)
{
    const struct interval *first = a, *second = b;
    return COMPARE(first->start, second->start) ?: COMPARE(second->end, first->end);
}

struct overlay {
    interval_list all, open;
    size_t next;
};

// The thread's innermost interval at `time`, or NULL. Lowers `end` to where that may change.
static const struct interval *interval_at(struct overlay *overlay, int64_t tid, int64_t time,
                                          int64_t *end)
{
    interval_list *open = &overlay->open;
    const struct interval *found = NULL;
    while (overlay->next < overlay->all.count && overlay->all.items[overlay->next]->start <= time)
        APPEND(*open, overlay->all.items[overlay->next++]);
    size_t kept = 0;
    each(interval, *open) {
        if (interval->end > time) {
            open->items[kept++] = interval;
            found = interval->tid == tid ? interval : found;
        }
    }
    open->count = kept;
    if (overlay->next < overlay->all.count && overlay->all.items[overlay->next]->start < *end)
        *end = overlay->all.items[overlay->next]->start;
    *end = found && found->end < *end ? found->end : *end;
    return found;
}

static struct activity combine(struct activity sampled, const struct interval *interval)
{
    // A capture lasts while the program runs, and that can import or compile.
    if (!interval || (sampled.kind == DOING_DISK && sampled.name) ||
        (interval->activity.kind == DOING_GRAPH &&
         (sampled.kind == DOING_IMPORT || sampled.kind == DOING_COMPILE)))
        return sampled;
    struct activity exact = interval->activity;
    exact.site = exact.site ?: sampled.site;
    return exact;
}

// Code with no stack lies between the lines that are known on either side.
static void place_unsampled_code(const stretch_list *stretches)
{
    const struct frame *site = NULL;
    for (size_t i = stretches->count; i--;) {
        struct activity *activity = &stretches->items[i]->activity;
        activity->next_site = activity->kind == DOING_UNSAMPLED_CODE ? site : NULL;
        site = activity->site ?: site;
    }
    site = NULL;
    each(stretch, *stretches) {
        site = stretch->activity.site ?: site;
        if (stretch->activity.kind == DOING_UNSAMPLED_CODE && site && !site->python)
            stretch->activity.site = site;
    }
}

bool is_own_sleep(const struct stretch *stretch)
{
    const struct place *place = stretch->sample->place;
    const struct frame *code = place ? place->code : NULL;
    return stretch->activity.kind == DOING_SLEEP &&
           (!code || (code->python ? !is_installed_python(code->file)
                                   : !is_installed_library(code->library) ||
                                         starts_with(code->library->path, "/usr/bin/")));
}

static void find_busy_ends(const stretch_list *stretches)
{
    int64_t until = 0;
    for (size_t i = stretches->count; i--;) {
        struct stretch *stretch = stretches->items[i];
        bool is_busy = !is_wait(stretch->activity.kind) || is_own_sleep(stretch);
        stretch->busy_until = until = is_busy ? until ?: stretch->end : 0;
    }
}

// The sampler leaves out frames that changed while it read them.
static bool may_be_cut_short(const struct sample *sample, const struct place *earlier)
{
    const struct frame *frame = &sample->place->frame;
    if (sample->state != THREAD_RUNNING || sample->place->compilers)
        return false;
    for (; earlier; earlier = earlier->caller)
        if (earlier == sample->place || (!frame->python && earlier == sample->place->caller))
            return true;
    return false;
}

stretch_list find_stretches(const struct tree_process *process)
{
    const struct tree_process *compiler = compiler_around(process);
    const struct sample *compilations[64] = {0}; // where each compiler's latest began
    uint64_t compilers = 0;
    const struct place *whole = NULL;
    struct overlay overlay = {0};
    stretch_list stretches = {0};
    for (struct interval *interval = process->intervals; interval && !compiler;
         interval = interval->next)
        APPEND(overlay.all, interval);
    SORT(overlay.all, outermost_first);
    each(sample, process->samples) {
        struct activity sampled = activity_in_sample(process, sample);
        const struct place *place = sample->place;
        for (uint64_t begun = place ? place->compilers & ~compilers : 0; begun; begun &= begun - 1)
            compilations[__builtin_ctzll(begun)] = sample;
        if (place && !may_be_cut_short(sample, whole)) {
            compilers = place->compilers;
            whole = place;
        }
        if (compiler)
            sampled = (struct activity){DOING_COMPILE, file_name(FIRST(compiler->command)),
                                        .instance = compiler};
        else if (place && sampled.kind == DOING_COMPILE && place->compiler)
            sampled.instance = compilations[__builtin_ctzll(place->compiler_bit)];
        for (int64_t time = sample->start, end; time < sample->end; time = end) {
            end = sample->end;
            const struct interval *interval = interval_at(&overlay, sample->tid, time, &end);
            *APPEND(stretches, NEW(struct stretch)) = (struct stretch){
                time, end, process, sample, combine(sampled, interval), interval != NULL};
        }
    }
    place_unsampled_code(&stretches);
    find_busy_ends(&stretches);
    return stretches;
}
