#include "analysis/profile.h"

#include <stdlib.h>

#include "analysis/attribution.h"
#include "analysis/code_sizes.h"
#include "analysis/driver_state.h"
#include "analysis/launches.h"
#include "analysis/ledgers.h"
#include "analysis/libraries.h"
#include "analysis/modules.h"
#include "analysis/parts.h"
#include "analysis/prediction.h"
#include "analysis/stacks.h"
#include "analysis/status.h"
#include "binary/symbol_names.h"
#include "common/results.h"

struct profiling {
    const struct process *process;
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

// Counts something under a total, and under its part of that.
static void count(const struct profiling *profiling, const char *total, struct part part,
                  int64_t amount)
{
    if (!amount)
        return;
    add(profiling->totals, total, amount);
    add(member_or_new(profiling->parts, total, json_object()), part_id(part), amount);
}

static struct part located_image(const struct process *process, const struct image *image)
{
    struct part part = image_part(image);
    // Generated sources have a new file name each time.
    if (image && image->made_at_run_time && image->kernels.count)
        part = (struct part){PART_module_with, short_name(FIRST(image->kernels)->name)};
    if (image && image->library != FIRST(process->program.libraries))
        part.place = library_name(image->library);
    return part;
}

static void count_zero_fill(const struct profiling *profiling, const char *total,
                            const struct image *image, const struct device_symbol *variable)
{
    struct part part = {PART_zero_fill, variable->name, header_name(variable->file)};
    count(profiling, total, part, 1);
    if (json_object_get(profiling->details, part_id(part)))
        return;
    const char *header = header_of_symbol(&profiling->process->program, image, variable);
    bool is_deeper = header && variable->file && !same_text(header, part.place);
    json_object_set_new(profiling->details, part_id(part),
                        JSON_OBJECT({"bytes", json_count(variable->bytes)},
                                    {"line", json_count(variable->line)},
                                    {"through", is_deeper ? json_text(header) : NULL}));
}

static enum part_kind part_kind_of(const struct internal_launch *launch)
{
    if (launch->transfer)
        return PART_transfers;
    return launch->late ? PART_late : PART_unexplained;
}

static void count_launches(const struct profiling *profiling)
{
    const struct process *process = profiling->process;
    int64_t for_transfers = 0;
    cause_list causes = group_causes(process);
    each(cause, causes) {
        const struct internal_launch *first = cause->first;
        for_transfers += first->transfer ? cause->count : 0;
        if (first->variable)
            each(launch, cause->launches)
                count_zero_fill(profiling, "internal_launches", launch->module->image,
                                launch->variable);
        else
            count(profiling, "internal_launches", (struct part){part_kind_of(first)}, cause->count);
    }
    each(kernel, process->kernels)
        count(profiling, "application_launches",
              (struct part){kernel->symbol ? PART_kernel : PART_unnamed_kernel, kernel->short_name},
              kernel->all.launched);
    each(kernel, process->kernels)
        if (!same_text(kernel->name, kernel->short_name))
            count(profiling, "template_launches",
                  (struct part){PART_instance, kernel->short_name, kernel->name},
                  kernel->all.launched);
    add(profiling->totals, "graph_launches", process->launches.graphs);
    // How many memsets and copies a program makes can vary from run to run, as under an autotuner.
    add(profiling->totals, "drivers_own_launches", process->launches.internal - for_transfers);
}

// Each sort once: how often a loop fails is no property of the build.
static void count_failures(const struct profiling *profiling)
{
    struct map seen = {0};
    each(call, profiling->process->failures) {
        const char *name =
            call->kernel && call->kernel->symbol ? call->kernel->short_name : call->name;
        struct part part = {PART_failure, name, format("%ld", call->result)};
        void **known = map_text(&seen, part_id(part));
        count(profiling, "failures", part, !*known);
        *known = call;
    }
}

void add_finding_to_profile(json_t *profile, const char *id)
{
    struct profiling profiling = {NULL, json_object_get(profile, "totals"),
                                  json_object_get(profile, "parts")};
    count(&profiling, "findings", (struct part){PART_finding, id}, 1);
}

// 2 with lines, 1 with functions, 0 with neither.
static json_t *symbols_json(const struct process *process, const struct call *first)
{
    const struct image *image = process->is_predicted ? FIRST(process->images) : NULL;
    if (image)
        return json_integer((image->source != NULL) + image->library->has_dwarf);
    const struct frame *site = first ? find_trigger(process, first).site : NULL;
    return site ? json_integer((site->function != NULL) + (site->file != NULL)) : json_null();
}

static void count_symbols(const struct profiling *profiling, const char *total,
                          const struct image *image, const symbol_list *symbols)
{
    each(symbol, *symbols) {
        const char *header = header_of_symbol(&profiling->process->program, image, symbol);
        count(profiling, total,
              header ? (struct part){PART_header, header}
                     : located_image(profiling->process, image),
              1);
    }
}

static void count_modules(const struct profiling *profiling)
{
    const struct process *process = profiling->process;
    each(module, process->modules)
        count(profiling, "modules", located_image(process, module->image), 1);
    each(jit, process->jits) // whether the cache was warm is no property of the build
        if (jit->operation != JIT_CACHE_STORE)
            count(profiling, "jit", located_image(process, jit->call ? jit->call->image : NULL), 1);
    struct unloaded_code unloaded = find_unloaded_code(process);
    each(image, unloaded.images) {
        count(profiling, "modules_not_loaded",
              is_vendor_library(image->library)
                  ? (struct part){PART_file, library_name(image->library)}
                  : located_image(process, image),
              1);
        each(variable, image->variables)
            if (takes_zero_fill_kernel(variable))
                count_zero_fill(profiling, "launches_if_loaded", image, variable);
    }
    each(library, process->program.libraries) {
        if (is_vendor_library(library))
            continue;
        each(image, library->images) {
            count_symbols(profiling, "device_variables", image, &image->variables);
            count_symbols(profiling, "device_kernels", image, &image->kernels);
        }
    }
}

// The program's own file may have any name.
static const char *place_name(const struct process *process, const struct library *library)
{
    return library == FIRST(process->program.libraries) ? IN_THE_PROGRAM : library_name(library);
}

// No line number: it moves with every edit.
static const char *place_of(const struct process *process, const struct frame *site)
{
    if (site->python)
        return format("%s (%s)", short_name(site->function) ?: "?", telling_name(site->file));
    if (site->function)
        return short_name(site->function);
    return place_name(process, site->library);
}

static struct part trigger_part(const struct process *process, const struct call *call)
{
    struct trigger trigger = find_trigger(process, call);
    const struct frame *site = trigger.user ?: trigger.site;
    bool early = call->stack && call->stack->stage == STAGE_CONSTRUCTOR;
    return (struct part){early ? PART_call_in_constructor : PART_call, trigger.api,
                         site ? place_of(process, site) : NULL};
}

static json_t *library_entry(const struct process *process, const struct library *library)
{
    if (!is_programs_library(process, library))
        return NULL;
    const char *build = library->file.build_id ? format("%.12s", library->file.build_id)
                                               : format("%ld bytes", library->file.bytes);
    const text_list *headers = headers_behind_library(&process->headers, library);
    struct part arrival = arrival_part(process, library);
    bool is_plain =
        library->loaded_by == FIRST(process->program.libraries) || arrival.kind == PART_other;
    return JSON_OBJECT({"name", json_text(library->soname ?: library_name(library))},
                       {"file", json_text(file_name(library->file.path))},
                       {"build", json_text(build)},
                       {"how", is_plain ? NULL : json_text(part_id(arrival))},
                       {"headers", headers && headers->count ? texts_json(headers) : NULL});
}

// `cut_off` says that all of a profile's totals are lower bounds.
static void apply_coverage(const struct profiling *profiling, const char *total, struct reason why)
{
    if (why.id && !is_cut_off(why))
        json_object_set_new(profiling->totals, total, json_null());
}

static json_t *conditions_of(const struct process *process)
{
    if (process->is_predicted)
        return JSON_OBJECT(
            {"architecture", json_text(process->program.architecture
                                           ? format("sm_%d", process->program.architecture)
                                           : NULL)},
            {"loading", json_text(loading_mode_labels[process->loading])},
            {"mode", json_text(PREDICTED_MODE)});
    const struct source_record *names = working_source(process, SOURCE_OBSERVER);
    const char *mode = names && names->why.id == REASON_WHOLE_WINDOW ? "--names=all" : "--names";
    return JSON_OBJECT(
        {"gpu", json_text(process->contexts.count ? FIRST(process->contexts)->gpu : NULL)},
        {"driver", json_text(driver_release(process))},
        {"cuda", json_text(driver_release(process) ? NULL : cuda_release(process))},
        {"loading", json_text(process->loading ? loading_mode_labels[process->loading] : NULL)},
        {"window", json_text(window_setting(process))},
        {"mode", json_text(names ? mode : "default")});
}

static void remove_totals(const struct profiling *profiling, const char *const *totals,
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        json_object_del(profiling->totals, totals[i]);
        json_object_del(profiling->parts, totals[i]);
    }
}

// A run and a prediction each have totals that the other lacks.
static void count_by_mode(const struct profiling *profiling)
{
    static const char *const of_runs[] =
        {"application_launches", "template_launches",  "graph_launches", "contexts",
         "modules_not_loaded",   "launches_if_loaded", "memory_mib"},
                             *const of_predictions[] = {"device_code_kib", "device_data_kib"};
    const struct process *process = profiling->process;
    if (!process->is_predicted) {
        remove_totals(profiling, of_predictions, COUNT_OF(of_predictions));
        return;
    }
    remove_totals(profiling, of_runs, COUNT_OF(of_runs));
    struct code_sizes sizes = measure_code(&process->program);
    each(size, sizes.sources) {
        struct part part = {PART_file, size->name ? file_name(size->name)
                                                  : place_name(process, size->library)};
        count(profiling, "device_code_kib", part, size->code_bytes >> 10);
        count(profiling, "device_data_kib", part, size->data_bytes >> 10);
    }
    each(image, process->images)
        if (is_users_library(image->library) && lacks_code_for_gpu(&process->program, image))
            count(profiling, "failures",
                  (struct part){PART_failure,
                                image->source ? file_name(image->source)
                                              : place_name(process, image->library),
                                format("%d", RESULT_NO_IMAGE)},
                  1);
}

json_t *make_profile(const struct process *process)
{
    struct profiling profiling = {process, json_object(), json_object(), json_object()};
#define X(name, gated) add(profiling.totals, #name, 0);
    PROFILE_TOTALS(X)
#undef X
    count_failures(&profiling);
    count_launches(&profiling);
    count_modules(&profiling);
    each(context, process->contexts)
        count(&profiling, "contexts", trigger_part(process, context->call), 1);
    struct ledger memory = driver_memory_ledger(process);
    each(row, memory.rows)
        count(&profiling, "memory_mib", (struct part){PART_memory, item_names[row->item]},
              row->amount / (1 << 20));
    each(cost, process->headers.list)
        count(&profiling, "constructors",
              (struct part){cost->evidence >= BY_INCLUDE_LINES ? PART_inferred_header : PART_header,
                            cost->name},
              cost->constructors);
    each(source, process->headers.own_constructors)
        count(&profiling, "constructors", (struct part){PART_file, source}, 1);

    apply_coverage(&profiling, "internal_launches", internal_launches(process).why);
    apply_coverage(&profiling, "drivers_own_launches", internal_launches(process).why);
    apply_coverage(&profiling, "application_launches", application_launches(process).why);
    apply_coverage(&profiling, "contexts", why_uncovered(process, EVIDENCE(CONTEXTS)));
    apply_coverage(&profiling, "modules", module_count(process).why);
    apply_coverage(&profiling, "jit", jit_count(process).why);
    apply_coverage(&profiling, "memory_mib", driver_memory(process).why);
    count_by_mode(&profiling);
    const struct call *first = first_cuda_call(process);
    return JSON_OBJECT(
        {"conditions", conditions_of(process)}, {"cut_off", json_boolean(!process->complete)},
        {"symbols", symbols_json(process, first)},
        {"trigger", json_text(first ? part_id(trigger_part(process, first)) : NULL)},
        {"init_result", json_count(process->init ? process->init->result : UNKNOWN)},
        {"totals", profiling.totals}, {"parts", profiling.parts}, {"details", profiling.details},
        {"libraries",
         JSON_ARRAY(library, process->program.libraries, library_entry(process, library))});
}

char *behaviour_key(const json_t *profile)
{
    static const char *const totals[] = {"internal_launches", "contexts", "modules", "jit",
                                         "failures"};
    enum { NOTICEABLE_MIB = 128 };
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
    json_array_append(key, json_object_get(profile, "cut_off"));
    json_array_append_new(
        key,
        json_integer(number_of(json_object_get(profile, "totals"), "memory_mib") / NOTICEABLE_MIB));
    char *text = json_dumps(key, JSON_COMPACT | JSON_SORT_KEYS), *pooled = copy(text);
    free(text);
    json_decref(key);
    return pooled;
}
