#include "analysis/startup/imports.h"

#include <string.h>

#include "common/text.h"

struct packages {
    package_list list;
    struct map by_name, imported; // the second has "process package" for each import seen
};

static struct package_cost *package_named(struct packages *packages, const struct place *place)
{
    void **package = map_text(&packages->by_name, place->package);
    if (!*package) {
        struct package_cost *cost = *package = APPEND(packages->list, NEW(struct package_cost));
        *cost = (struct package_cost){place->package, place->activity.site};
    }
    return *package;
}

static void **import_by(struct packages *packages, const struct tree_process *process,
                        const char *package)
{
    return map_text(&packages->imported, format("%p %s", (const void *)process, package));
}

static void add_step(struct packages *packages, const struct step *step, const struct place *place)
{
    enum { MOST_NESTED = 64 };
    struct package_cost *counted[MOST_NESTED], *package = package_named(packages, place);
    int64_t ns = step->end - step->start;
    bool is_bytecode = step->stretch->activity.kind == DOING_BYTECODE;
    size_t count = 0;
    package->self_ns += ns;
    package->bytecode_ns += is_bytecode ? ns : 0;
    for (; place && place->package; place = place->caller) {
        if (!place->module)
            continue;
        package = package_named(packages, place);
        size_t i = 0;
        while (i < count && counted[i] != package)
            i++;
        if (i == count && count < MOST_NESTED)
            (counted[count++] = package)->total_ns += ns;
    }
    if (is_bytecode) // it has a finding of its own
        return;
    package->outermost_ns += ns;
    const struct tree_process *process = step->stretch->process, *ancestor = process->parent;
    while (ancestor && !*import_by(packages, ancestor, package->name))
        ancestor = ancestor->parent;
    package->repeated_ns += ancestor ? ns : 0;
    *import_by(packages, process, package->name) = package;
}

// A file is taken to belong to each package that a part of its path is named after.
static void mark_as_used(struct packages *packages, const char *file)
{
    for (char *rest = copy(file), *part; (part = strsep(&rest, "/."));)
        if (*map_text(&packages->by_name, part))
            ((struct package_cost *)*map_text(&packages->by_name, part))->is_used = true;
}

static void find_uses(struct packages *packages, const struct tree *tree)
{
    struct map seen = {0};
    each(process, tree->processes) {
        each(sample, process->samples) {
            for (const struct place *place = sample->place;
                 place && !find_number(&seen, (intptr_t)place); place = place->caller) {
                *map_number(&seen, (intptr_t)place) = (void *)place;
                const char *file =
                    place->frame.library ? place->frame.library->path : place->frame.file;
                if (file && !place->package && !*map_text(&seen, file))
                    mark_as_used(packages, *map_text(&seen, file) = (void *)file);
            }
        }
    }
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const struct package_cost *)b)->total_ns,
                   ((const struct package_cost *)a)->total_ns);
}

package_list find_package_costs(const struct tree *tree, const critical_path *path)
{
    struct packages packages = {0};
    each(step, *path) {
        const struct place *place = step->stretch ? step->stretch->sample->place : NULL;
        // An import can wait for a child, such as a compiler.
        if (step->stretch && step->waiter && !(place && place->package))
            place = step->waiter->sample->place;
        if (place && place->package)
            add_step(&packages, step, place);
    }
    find_uses(&packages, tree);
    SORT(packages.list, largest_first);
    return packages.list;
}
