#include "analysis/profile.h"

#include <stdlib.h>

#include "analysis/attribution.h"
#include "analysis/headers.h"
#include "analysis/launches.h"
#include "analysis/ledger.h"
#include "analysis/libraries.h"
#include "analysis/modules.h"
#include "analysis/stacks.h"
#include "analysis/status.h"
#include "symbols/names.h"

struct profiling {
    struct process *process;
    json_t *totals, *parts, *details;
};

static void add(json_t *object, const char *key, int64_t count)
{
    json_t *known = json_object_get(object, key);
    if (json_is_integer(known))
        json_integer_set(known, json_integer_value(known) + count);
    else if (!known)
        json_object_set_new(object, key, json_integer(count));
}

// Counts something under a total, and under the name of its cause.
static void count(const struct profiling *profiling, const char *total, const char *name,
                  int64_t amount)
{
    if (!amount)
        return;
    add(profiling->totals, total, amount);
    add(member_or_new(profiling->parts, total, json_object()), name, amount);
}

static const char *located(const struct process *process, const char *name,
                           const struct library *library)
{
    return library && library != FIRST(process->libraries)
               ? format("%s in %s", name, library_name(library))
               : name;
}

static const char *image_key(const struct process *process, const struct image *image)
{
    // Generated sources have a new file name each time.
    const struct device_symbol *first =
        image && image->made_at_run_time ? FIRST(image->kernels) : NULL;
    return !image ? "an unknown module"
                  : located(process,
                            first ? format("the module with %s", short_name(first->name))
                                  : image_name(image),
                            image->library);
}

static void count_zero_fill(const struct profiling *profiling, const char *total,
                            const struct image *image, const struct device_symbol *variable)
{
    const char *key = zero_fill_key(variable),
               *header = header_of_symbol(profiling->process, image, variable);
    count(profiling, total, key, 1);
    if (!json_object_get(profiling->details, key))
        json_object_set_new(
            profiling->details, key,
            json_text(join(zero_fill_text(variable), ", through ",
                           variable->file && !same_text(header, header_name(variable->file))
                               ? header
                               : NULL)));
}

static void count_launches(const struct profiling *profiling)
{
    const struct process *process = profiling->process;
    each(launch, process->internal) {
        if (launch->variable)
            count_zero_fill(profiling, "internal_launches", launch->module->image,
                            launch->variable);
        else
            count(profiling, "internal_launches",
                  launch->transfer ? "the program's memsets and copies" : "unexplained", 1);
    }
    count(profiling, "internal_launches", "after the window",
          process->launches.internal - (int64_t)process->internal.count);
    each(kernel, process->kernels)
        count(profiling, "application_launches", short_name(kernel_name(kernel)), kernel->launched);
    add(profiling->totals, "graph_launches", process->launches.graphs);
}

static void count_symbols(const struct profiling *profiling, const char *total,
                          const struct image *image, const symbol_list *symbols)
{
    each(symbol, *symbols) {
        const char *header = header_of_symbol(profiling->process, image, symbol);
        count(profiling, total,
              header ? format("from %s", header)
                     : format("in %s", image_key(profiling->process, image)),
              1);
    }
}

static void count_modules(const struct profiling *profiling)
{
    const struct process *process = profiling->process;
    each(module, process->modules)
        count(profiling, "modules", image_key(process, module->image), 1);
    each(jit, process->jits) // whether the cache was warm is no property of the build
        if (!same_text(jit->operation, "cache_store"))
            count(profiling, "jit", image_key(process, jit->call ? jit->call->image : NULL), 1);
    struct unloaded_code unloaded = find_unloaded_code(process);
    each(image, unloaded.images) {
        count(profiling, "modules_not_loaded",
              is_vendor_library(image->library) ? library_name(image->library)
                                                : image_key(process, image),
              1);
        each(variable, image->variables)
            if (takes_zero_fill_kernel(variable))
                count_zero_fill(profiling, "launches_if_loaded", image, variable);
    }
    each(library, process->libraries) {
        if (is_vendor_library(library))
            continue;
        each(image, library->images) {
            count_symbols(profiling, "device_variables", image, &image->variables);
            count_symbols(profiling, "device_kernels", image, &image->kernels);
        }
    }
}

// No line number: it moves with every edit.
static const char *trigger_key(const struct process *process, const struct call *call)
{
    struct trigger trigger = find_trigger(process, call);
    const struct frame *site = trigger.user ?: trigger.site;
    const char *place = site ? short_name(site->function)
                                   ?: site->library == FIRST(process->libraries)
                                      ? "the program"
                                      : library_name(site->library)
                             : NULL;
    if (site && site->python)
        place = format("%s (%s)", place, place_text(site->file, 0));
    bool early = call->stack && same_text(call->stack->phase, "constructor");
    return join(join(trigger.api, " in ", place), ", ", early ? "in a constructor" : NULL);
}

static json_t *library_entry(const struct process *process, struct header_costs *costs,
                             const struct library *library)
{
    if (!is_programs_library(process, library))
        return NULL;
    const char *build = library->file.build_id ? format("%.12s", library->file.build_id)
                                               : format("%ld bytes", library->file.bytes);
    const char *headers = headers_behind_library(costs, library);
    const char *how =
        library->loaded_by == FIRST(process->libraries) ? NULL : how_loaded(process, library);
    return JSON_OBJECT({"name", json_text(library->soname ?: library_name(library))},
                       {"file", json_text(file_name(library->file.path))},
                       {"build", json_text(build)}, {"how", how ? json_text(how) : NULL},
                       {"headers", headers ? json_text(headers) : NULL});
}

static void mark_unknown(const struct profiling *profiling, const char *total, bool unknown)
{
    if (unknown)
        json_object_set_new(profiling->totals, total, json_null());
}

static json_t *conditions_of(const struct process *process)
{
    const struct source *names = working_source(process, "names");
    return JSON_OBJECT(
        {"GPU", json_text(process->contexts.count ? FIRST(process->contexts)->gpu : NULL)},
        {"driver", json_text(driver_version(process))},
        {"module loading", json_text(process->loading)},
        {"window", json_text(window_text(process))},
        {"mode", json_text(!names                            ? "default"
                           : same_text(names->detail, "all") ? "--names=all"
                                                             : "--names")});
}

json_t *make_profile(struct process *process)
{
    struct profiling profiling = {process, json_object(), json_object(), json_object()};
#define X(name, ...) add(profiling.totals, #name, 0);
    PROFILE_TOTALS(X)
#undef X
    count_launches(&profiling);
    count_modules(&profiling);
    each(context, process->contexts)
        count(&profiling, "contexts", trigger_key(process, context->call), 1);
    struct ledger memory = driver_memory_ledger(process);
    each(row, memory.rows)
        count(&profiling, "memory_mib", row->label, row->amount / (1 << 20));
    struct header_costs costs = find_header_costs(process);
    each(cost, costs.list)
        count(&profiling, "constructors",
              format("from %s%s", cost->name,
                     cost->evidence >= BY_INCLUDE_LINES ? " (inferred)" : ""),
              cost->constructors);
    each(source, costs.own_constructors)
        count(&profiling, "constructors", format("in %s", source), 1);

    mark_unknown(&profiling, "internal_launches", process->launches.inexact);
    mark_unknown(&profiling, "modules", !modules_are_known(process));
    mark_unknown(&profiling, "jit", jit_count(process, "compile") == UNKNOWN);
    mark_unknown(&profiling, "memory_mib", memory.total == UNKNOWN);
    const struct call *first = first_cuda_call(process);
    return JSON_OBJECT({"conditions", conditions_of(process)},
                       {"trigger", json_text(first ? trigger_key(process, first) : NULL)},
                       {"init_result", json_count(process->init ? process->init->result : UNKNOWN)},
                       {"totals", profiling.totals}, {"parts", profiling.parts},
                       {"details", profiling.details},
                       {"libraries", JSON_ARRAY(library, process->libraries,
                                                library_entry(process, &costs, library))});
}

char *behaviour_key(const json_t *profile)
{
    static const char *const totals[] = {"internal_launches", "contexts", "modules", "jit"};
    json_t *key =
        json_pack("[OOO{}]", json_object_get(profile, "conditions"),
                  json_object_get(profile, "trigger"), json_object_get(profile, "init_result"));
    const json_t *libraries = json_object_get(profile, "libraries");
    each_element(library, libraries)
        json_object_set(json_array_get(key, 3), json_string_value(json_object_get(library, "name")),
                        json_object_get(library, "build"));
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        json_array_append(key, json_object_get(json_object_get(profile, "totals"), totals[i]));
        json_array_append(key, json_object_get(json_object_get(profile, "parts"), totals[i]));
    }
    char *text = json_dumps(key, JSON_COMPACT | JSON_SORT_KEYS), *pooled = copy(text);
    free(text);
    json_decref(key);
    return pooled;
}

const char *profile_summary(const json_t *profile)
{
    const json_t *totals = json_object_get(profile, "totals");
    int64_t result = number_of(profile, "init_result"),
            internal = number_of(totals, "internal_launches"),
            modules = number_of(totals, "modules");
    if (result)
        return result > 0                    ? format("cuInit failed with error %ld", result)
               : text_of(profile, "trigger") ? "cuInit did not return, or was not reached"
                                             : "did not start CUDA";
    const char *text = internal == UNKNOWN
                           ? "internal launches unknown"
                           : plural(internal, "internal launch", "internal launches");
    text = join(text, ", ", plural(number_of(totals, "contexts"), "context", "contexts"));
    return join(text, ", ", modules == UNKNOWN ? NULL : plural(modules, "module", "modules"));
}
