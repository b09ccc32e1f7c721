#include "analysis/attribution.h"

#include "binary/symbol_names.h"

static bool loaded_in(const struct module *module, const struct gap *gap)
{
    if (gap->late)
        return module->counted_in == gap;
    if (!module->in_known_call)
        return gap->last_call == UNKNOWN || module->position <= gap->last_call;
    bool same_device =
        !module->call || module->call->device == gap->device || module->call->class == CLASS_LOAD;
    return same_device && module->position >= gap->first_call && module->position <= gap->last_call;
}

static bool is_kernel_for(const struct internal_launch *launch, const char *operation)
{
    return !launch->name || starts_with(launch->name, operation);
}

// Measured on driver 580: a block for each 8 KiB, and memset8 unless the size is a multiple of 4.
static bool could_clear(const struct internal_launch *launch, const struct device_symbol *variable)
{
    int64_t blocks = variable->bytes / 8192 ?: 1;
    return launch->grid.x == blocks &&
           (variable->bytes % 4 == 0 || same_text(launch->name, "memset8"));
}

static bool are_all_alike(const symbol_list *variables)
{
    each(variable, *variables)
        if (variable->bytes != FIRST(*variables)->bytes)
            return false;
    return true;
}

// The driver does not keep to the variables' order, so a named launch must fit its variable.
static struct internal_launch *launch_for(const struct module *module,
                                          const struct device_symbol *variable,
                                          struct internal_launch **launches, size_t count)
{
    struct internal_launch *loose_fit = NULL;
    for (size_t i = 0; i < count; i++) {
        struct internal_launch *launch = launches[i];
        if (launch->variable || !is_kernel_for(launch, "memset"))
            continue;
        bool fits = launch->name && could_clear(launch, variable);
        if (!launch->name ||
            (fits && same_text(launch->name, variable->bytes % 4 ? "memset8" : "memset32")))
            return launch;
        if (!loose_fit && (fits || are_all_alike(&module->zero_fills)))
            loose_fit = launch;
    }
    return loose_fit;
}

static void explain_zero_fills(const module_list *modules, struct internal_launch **launches,
                               size_t count)
{
    const struct gap *gap = launches[0]->gap;
    each(module, *modules) {
        if (!module->zero_fills.count || module->internal_launches || !loaded_in(module, gap))
            continue;
        each(variable, module->zero_fills) {
            for (; count && launches[0]->variable; count--)
                launches++;
            struct internal_launch *launch = launch_for(module, variable, launches, count);
            if (launch) {
                launch->module = module;
                launch->call = module->call;
                launch->variable = variable;
                module->internal_launches++;
            }
        }
    }
}

void explain_as_transfer(struct internal_launch *launch, int64_t earlier)
{
    const struct gap *gap = launch->gap;
    if (launch->variable || earlier >= gap->transfers * MOST_LAUNCHES_PER_TRANSFER)
        return;
    if (is_kernel_for(launch, "memset"))
        launch->transfer |= gap->transfer_kinds & MEMSET_TRANSFER;
    if (is_kernel_for(launch, "memcpy"))
        launch->transfer |= gap->transfer_kinds & COPY_TRANSFER;
    if (launch->transfer)
        launch->call = gap->only_transfer;
}

void attribute_internal_launches(struct process *process)
{
    struct internal_launch **launches = process->internal.items;
    for (size_t first = 0, end = 0; first < process->internal.count; first = end) {
        while (end < process->internal.count && launches[first]->gap == launches[end]->gap)
            end++;
        explain_zero_fills(&process->modules, launches + first, end - first);
        explain_zero_fills(&process->unwatched_modules, launches + first, end - first);
        int64_t transfers = 0;
        for (size_t i = first; i < end; i++) {
            explain_as_transfer(launches[i], transfers);
            transfers += launches[i]->transfer != NO_TRANSFER;
        }
    }
    each(module, process->modules)
        if (module->late && module->internal_launches < (int64_t)module->zero_fills.count)
            module->internal_launches = UNKNOWN;
}

static int most_frequent_first(const void *a, const void *b)
{
    return COMPARE(((const struct cause *)b)->count, ((const struct cause *)a)->count);
}

static struct cause *cause_of(cause_list *causes, struct map *by_key,
                              const struct internal_launch *launch)
{
    const struct device_symbol *variable = launch->variable;
    void **place =
        variable
            ? map_text(by_key, format("%s %s", variable->name, header_name(variable->file) ?: ""))
            : map_number(by_key, launch->transfer);
    if (!*place) {
        *place = APPEND(*causes, NEW(struct cause));
        LAST(*causes)->first = launch;
    }
    return *place;
}

cause_list group_causes(const struct process *process)
{
    cause_list causes = {0};
    struct map by_key = {0};
    each(launch, process->internal) {
        struct cause *cause = cause_of(&causes, &by_key, launch);
        cause->count++;
        cause->unnamed += !launch->name && has_names(process);
        APPEND(cause->launches, launch);
    }
    for (enum transfer kind = 0; kind < TRANSFER_KINDS; kind++) {
        if (!process->folded.internal_launches[kind])
            continue;
        struct internal_launch *example = NEW(struct internal_launch);
        example->transfer = kind;
        cause_of(&causes, &by_key, example)->count += process->folded.internal_launches[kind];
    }
    SORT(causes, most_frequent_first);
    return causes;
}
