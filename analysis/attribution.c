#include "analysis/attribution.h"

#include "binary/symbol_names.h"

static bool loaded_in(const struct module *module, const struct gap *gap)
{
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

static void explain_zero_fills(const module_list *modules, struct internal_launch **launches,
                               size_t count)
{
    size_t next = 0;
    each(module, *modules) {
        while (module->internal_launches < (int64_t)module->zero_fills.count &&
               loaded_in(module, launches[0]->gap)) {
            while (next < count &&
                   (launches[next]->variable || !is_kernel_for(launches[next], "memset")))
                next++;
            if (next == count)
                return;
            launches[next]->module = module;
            launches[next]->call = module->call;
            launches[next++]->variable = module->zero_fills.items[module->internal_launches++];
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
