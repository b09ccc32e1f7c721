#include "analysis/attribution.h"

#include "analysis/launches.h"
#include "analysis/modules.h"
#include "analysis/stacks.h"
#include "symbols/names.h"
#include "util/units.h"

// An unaligned memset or copy is split into a head, a body and a tail.
enum { MOST_LAUNCHES_PER_TRANSFER = 3 };

static bool same_gap(const struct gap *a, const struct gap *b)
{
    return a->device == b->device && a->first_call == b->first_call && a->last_call == b->last_call;
}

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
        while (loaded_in(module, &launches[0]->gap) &&
               module->internal_launches < (int64_t)module->zero_fills.count) {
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

static bool may_run_as_kernel(const struct call *call)
{
    bool with_host =
        call->between_host_and_device || strstr(call->name, "Hto") || strstr(call->name, "toH");
    return !call->result && !call->captured &&
           (call->class == CLASS_MEMSET || (call->class == CLASS_COPY && !with_host));
}

static void explain_transfers(struct process *process, struct internal_launch **launches,
                              size_t count)
{
    const struct gap *gap = &launches[0]->gap;
    size_t low = 0, transfers = 0;
    for (size_t high = process->calls.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (process->calls.items[middle]->id < gap->first_call)
            low = middle + 1;
        else
            high = middle;
    }
    struct call *only = NULL;
    bool memsets = false, copies = false;
    for (size_t i = low; i < process->calls.count && process->calls.items[i]->id <= gap->last_call;
         i++) {
        struct call *call = process->calls.items[i];
        if (call->device == gap->device && may_run_as_kernel(call)) {
            only = transfers++ ? NULL : call;
            memsets |= call->class == CLASS_MEMSET;
            copies |= call->class == CLASS_COPY;
        }
    }
    for (size_t i = 0, left = transfers * MOST_LAUNCHES_PER_TRANSFER; i < count && left; i++) {
        bool memset = memsets && is_kernel_for(launches[i], "memset"),
             copy = copies && is_kernel_for(launches[i], "memcpy");
        if (launches[i]->variable || (!memset && !copy))
            continue;
        launches[i]->call = only;
        launches[i]->transfer = !copy     ? "memset"
                                : !memset ? "copy on the GPU"
                                          : "memset or copy on the GPU";
        left--;
    }
}

void attribute_internal_launches(struct process *process)
{
    struct internal_launch **launches = process->internal.items;
    for (size_t first = 0, end = 0; first < process->internal.count; first = end) {
        while (end < process->internal.count &&
               same_gap(&launches[first]->gap, &launches[end]->gap))
            end++;
        explain_zero_fills(&process->modules, launches + first, end - first);
        explain_zero_fills(&process->unwatched_modules, launches + first, end - first);
        explain_transfers(process, launches + first, end - first);
    }
}

const char *zero_fill_key(const struct device_symbol *variable)
{
    return format("zero-fill of %s%s%s", variable->name, variable->file ? " in " : "",
                  header_name(variable->file) ?: "");
}

const char *zero_fill_text(const struct device_symbol *variable)
{
    const char *text = format("zero-fill of `%s` (%s)", variable->name, size_text(variable->bytes));
    return variable->file
               ? format("%s, declared at %s", text, place_text(variable->file, variable->line))
               : text;
}

const char *internal_name(const struct process *process, const struct internal_launch *launch)
{
    return has_names(process) ? format("%s%s", launch->name ?: "unnamed",
                                       geometry_text(launch->grid, launch->block))
                              : NULL;
}

const char *cause_text(const struct internal_launch *launch)
{
    if (launch->variable)
        return zero_fill_text(launch->variable);
    return launch->transfer ? format("the program's own %s, run as a kernel", launch->transfer)
                            : "unexplained";
}

static int most_frequent_first(const void *a, const void *b)
{
    return COMPARE(((const struct cause *)b)->count, ((const struct cause *)a)->count);
}

cause_list group_causes(const struct process *process)
{
    cause_list causes = {0};
    struct map by_key = {0};
    each(launch, process->internal) {
        const char *key = launch->variable   ? zero_fill_key(launch->variable)
                          : launch->transfer ? "memsets and copies"
                                             : "unexplained";
        struct cause **cause = (struct cause **)map_text(&by_key, launch->transfer ?: key);
        if (!*cause)
            *(*cause = APPEND(causes, NEW(struct cause))) =
                (struct cause){.first = launch, .key = key};
        (*cause)->count++;
        if (launch->name)
            add_once(&(*cause)->names, internal_name(process, launch));
        else
            (*cause)->unnamed += has_names(process);
        if (launch->variable)
            add_once(&(*cause)->sources,
                     source_in_symbol(launch->variable->symbol) ?: module_name(launch->module));
    }
    SORT(causes, most_frequent_first);
    return causes;
}

const char *during_text(struct process *process, const struct gap *gap)
{
    const struct call *first = call_with_id(process, gap->first_call),
                      *last = call_with_id(process, gap->last_call);
    if (gap->late)
        return "calls after the window";
    if (!first || !last)
        return gap->calls > 0 ? "an unrecorded call" : "a call that is not intercepted";
    return first == last ? first->name : format("%s … %s", first->name, last->name);
}

bool is_in_context_creation(struct process *process, const struct gap *gap)
{
    const struct call *call =
        gap->calls == 1 && !gap->late ? call_with_id(process, gap->first_call) : NULL;
    return call && call->class == CLASS_CONTEXT;
}
