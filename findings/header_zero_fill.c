// One large static __device__ variable, copied into several source files by a header.
#include "analysis/modules.h"
#include "findings/finding.h"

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
    if (!image || image->made_at_run_time || !takes_zero_fill_kernel(variable) ||
        is_source_files_own(variable))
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

void find_header_zero_fill(const struct process *process, finding_list *findings)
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
        FOUND(findings, header_zero_fill, NULL, variable, copies->count);
    }
}
