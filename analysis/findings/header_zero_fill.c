// One large static __device__ variable, copied into several source files by a header.
#include "analysis/attribution.h"
#include "analysis/findings.h"
#include "analysis/modules.h"
#include "analysis/stacks.h"
#include "symbols/names.h"
#include "util/units.h"

struct copies {
    const struct device_symbol *variable;
    struct map places;
    int64_t count, loaded;
};

struct tally {
    struct map by_variable;
    LIST(struct copies) list;
};

static void count_copy(struct tally *tally, const struct image *image,
                       const struct device_symbol *variable, bool loaded)
{
    if (!image || image->made_at_run_time || !takes_zero_fill_kernel(variable))
        return;
    struct copies **copies = (struct copies **)map_text(
        &tally->by_variable,
        format("%s %s %ld", variable->name, variable->file ?: "", variable->bytes));
    if (!*copies)
        (*copies = APPEND(tally->list, NEW(struct copies)))->variable = variable;
    // Each context loads the module again, but that is no further copy in the source.
    void **place = map_text(&(*copies)->places, format("%p %lx %s", (const void *)image->library,
                                                       image->address, variable->symbol));
    (*copies)->count += !*place;
    (*copies)->loaded += !*place && loaded;
    *place = *copies;
}

void find_header_zero_fill(struct process *process, struct findings *findings)
{
    struct tally tally = {0};
    each(module, process->modules)
        each(variable, module->zero_fills)
            count_copy(&tally, module->image, variable, true);
    each(module, process->unwatched_modules)
        each(variable, module->zero_fills)
            count_copy(&tally, module->image, variable, true);
    struct unloaded_code unloaded = find_unloaded_code(process);
    each(image, unloaded.images)
        each(variable, image->variables)
            count_copy(&tally, image, variable, false);

    each(copies, tally.list) {
        const struct device_symbol *variable = copies->variable;
        // With no line to point at and no launch seen, it is most likely inside a vendor's library.
        if (copies->count < 2 || (!variable->file && copies->loaded < 2))
            continue;
        report_finding(
            findings,
            format("%s defines `%s` (%s) as a static __device__ variable, so each of the %ld "
                   "source files that use it has "
                   "a copy, and each copy costs a launch when its module loads (inferred).%s",
                   place_text(variable->file, variable->line) ?: "A header", variable->name,
                   size_text(variable->bytes), copies->count,
                   variable->file ? "" : " Building with -g would give the header and line."),
            "Declare it extern, define it in one file, and build with -rdc=true.", NULL);
    }
}
