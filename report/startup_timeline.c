#include "report/startup_timeline.h"

#include "common/text.h"
#include "report/words/startup.h"

static void add_step(span_list *spans, const char *lane, const struct step *step, int64_t least_ns)
{
    struct activity activity = activity_in_step(step);
    struct span span = {lane,
                        kind_of_activity(activity.kind),
                        activity_text(&activity),
                        own_line_text(activity.site),
                        step->start,
                        step->end - step->start},
                *last = LAST(*spans);
    bool adjoins = last && last->lane == lane && last->start + last->ns == span.start;
    if (adjoins && last->ns < least_ns && span.ns > last->ns) {
        span.start = last->start;
        span.ns += last->ns;
        *last = span;
    } else if (adjoins && (last->ns < least_ns || same_text(last->name, span.name))) {
        last->ns += span.ns;
    } else {
        *APPEND(*spans, NEW(struct span)) = span;
    }
}

span_list make_tree_timeline(const struct account *account, int64_t least_ns, size_t most_processes)
{
    const char *path_lane = "to ready";
    span_list spans = {0};
    each(step, account->path)
        add_step(&spans, path_lane, step, least_ns);
    for (size_t i = 0; i < account->tree->processes.count && most_processes; i++) {
        const struct tree_process *process = account->tree->processes.items[i];
        if (process->end - process->start < 10 * least_ns)
            continue;
        const char *lane = tree_process_label(process);
        each(stretch, account->lives[i])
            add_step(&spans, lane, &(struct step){stretch->start, stretch->end, stretch}, least_ns);
        most_processes--;
    }
    return spans;
}

struct flame {
    const char *name, *category;
    int64_t ns;
    LIST(struct flame) children;
    struct map by_name;
};

static struct flame *child_named(struct flame *flame, const char *name, const char *category)
{
    struct flame **child = (struct flame **)map_text(&flame->by_name, name);
    if (!*child) {
        *child = APPEND(flame->children, NEW(struct flame));
        **child = (struct flame){name, category};
    }
    return *child;
}

static struct flame *add_stack(struct flame *flame, const struct place *place, int64_t ns)
{
    enum { DEEPEST = 24 };
    LIST(const struct place) stack = {0};
    // Python's imports say more than the frames that run them.
    for (; place; place = place->caller)
        if (place->module || !place->package)
            APPEND(stack, place);
    for (size_t depth = 0; depth < stack.count && depth < DEEPEST; depth++) {
        place = stack.items[stack.count - 1 - depth];
        flame = child_named(flame, place_label(place), place->module ? "import" : "code");
        flame->ns += ns;
    }
    return flame;
}

static int widest_first(const void *a, const void *b)
{
    return COMPARE(((const struct flame *)b)->ns, ((const struct flame *)a)->ns);
}

static void lay_out(span_list *spans, struct flame *flame, struct span at, int64_t least_ns)
{
    SORT(flame->children, widest_first);
    each(child, flame->children) {
        if (child->ns < least_ns)
            break;
        struct span *span = APPEND(*spans, NEW(struct span));
        *span =
            (struct span){"", child->category, child->name, NULL, at.start, child->ns, at.depth};
        lay_out(spans, child, (struct span){.start = at.start, .depth = at.depth + 1}, least_ns);
        at.start += child->ns;
    }
}

span_list make_flame_graph(const struct account *account, int64_t least_ns)
{
    struct flame root = {0};
    span_list spans = {0};
    each(step, account->path) {
        struct activity activity = activity_in_step(step);
        int64_t ns = step->end - step->start;
        struct flame *flame = &root;
        if (step->stretch) {
            flame = child_named(flame, command_label(step->stretch->process), "code");
            flame->ns += ns;
            flame = add_stack(flame, step->stretch->sample->place, ns);
        }
        if (activity.kind != DOING_CODE && activity.kind != DOING_IMPORT)
            child_named(flame, activity_text(&activity), kind_of_activity(activity.kind))->ns += ns;
    }
    lay_out(&spans, &root, (struct span){0}, least_ns);
    return spans;
}
