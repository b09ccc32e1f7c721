#include "report/process_json.h"

#include "analysis/attribution.h"
#include "analysis/driver_state.h"
#include "analysis/launch_groups.h"
#include "analysis/launches.h"
#include "analysis/libraries.h"
#include "analysis/modules.h"
#include "common/results.h"
#include "report/findings_json.h"
#include "report/memory_json.h"
#include "report/words/launches.h"
#include "report/words/ledgers.h"
#include "report/words/memory.h"
#include "report/words/parts.h"
#include "report/words/process.h"
#include "report/words/stacks.h"
#include "report/words/units.h"

static json_t *ledger_json(struct ledger ledger, const char *unit, json_t *(*amount_json)(int64_t))
{
    if (!ledger.rows.count)
        return json_null();
    return JSON_ARRAY(row, ledger.rows,
                      JSON_OBJECT({"label", json_text(row_label(row))},
                                  {unit, amount_json(row->amount)},
                                  {"count", json_count(row->count ?: UNKNOWN)},
                                  {"inferred", json_boolean(row->inferred)},
                                  {"remainder", json_boolean(row->is_remainder)}));
}

static json_t *call_json(const struct process *process, const struct call *call)
{
    if (!call)
        return json_null();
    struct trigger trigger = find_trigger(process, call);
    return JSON_OBJECT(
        {"call", json_text(call->name)}, {"api", json_text(trigger.api)},
        {"site", frame_json(trigger.site)}, {"result", json_count(call->result)},
        {"meaning", json_text(call->result > 0 ? result_meaning(call->result) : NULL)},
        {"at_ms", json_milliseconds(since_start(process, call->time))},
        {"ms", json_milliseconds(call->ns)}, {"thread", json_count(call->tid ?: UNKNOWN)},
        {"phase",
         json_text(call->stack && call->stack->stage ? life_stage_labels[call->stack->stage]
                                                     : NULL)},
        {"time", call->work ? ledger_json(time_ledger(call), "ms", json_milliseconds) : NULL},
        {"stack", stack_json(call->stack)});
}

static json_t *context_json(const struct process *process, const struct context *context)
{
    json_t *json = call_json(process, context->call);
    json_object_update_new(
        json,
        JSON_OBJECT(
            {"device", json_count(context->device)}, {"gpu", json_text(context->gpu)},
            {"uuid", json_text(context->uuid)}, {"primary", json_boolean(context->primary)},
            {"memory_mib", json_mebibytes(context->memory)},
            {"memory", ledger_json(context_memory_ledger(process, context), "mib", json_mebibytes)},
            {"internal_launches", json_count(context->internal_launches)},
            {"destroyed_ms", json_milliseconds(since_start(process, context->destroyed))}));
    return json;
}

// The kinds of evidence that the trace may lack.
static json_t *coverage_json(const struct process *process)
{
    json_t *gaps = json_object();
    for (enum evidence kind = EVIDENCE_OTHER + 1; kind < EVIDENCE_SAMPLES; kind++) {
        struct reason why = why_uncovered(process, 1U << kind);
        int64_t until =
            covered_until(process, kind) == INT64_MAX ? UNKNOWN : covered_until(process, kind);
        if (why.id)
            json_object_set_new(
                gaps, evidence_labels[kind],
                JSON_OBJECT({"until_ms", json_milliseconds(since_start(process, until))},
                            {"reason", json_text(reason_labels[why.id])},
                            {"text", json_text(reason_text(why))}));
    }
    return gaps;
}

static json_t *totals_json(const struct process *process)
{
    const struct launch_totals *totals = &process->launches;
    return JSON_OBJECT({"application", json_count(application_launches(process).value)},
                       {"application_is", certainty_json(application_launches(process))},
                       {"internal", json_count(exact_value(internal_launches(process)))},
                       {"internal_at_least", json_count(totals->internal)},
                       {"inexact_because", json_text(reason_text(totals->doubt))},
                       {"explained", json_count(totals->explained)},
                       {"against_the_rules", json_count(totals->contradictions)},
                       {"failed", json_count(totals->application.failed)},
                       {"captured", json_count(totals->application.captured)},
                       {"graphs", json_count(totals->graphs)},
                       {"unattributed_ids", json_count(totals->unattributed)});
}

static json_t *triple_json(struct triple triple)
{
    return triple.known ? json_pack("[III]", (json_int_t)triple.x, (json_int_t)triple.y,
                                    (json_int_t)triple.z)
                        : json_null();
}

static json_t *name_is_json(const struct internal_launch *launch)
{
    if (!launch->name)
        return json_null();
    return json_text(launch->name_is_inferred ? "inferred" : "observed");
}

static json_t *cause_json(const struct internal_launch *launch)
{
    return json_text(launch->variable ? "zero-fill" : transfer_text(launch->transfer));
}

// Every internal launch is in one of these, whether or not it has an entry of its own.
static json_t *launch_totals_json(const struct process *process)
{
    json_t *totals = json_array();
    cause_list causes = group_causes(process);
    each(cause, causes) {
        struct launch_totals_by_cause by_name = {0};
        struct owner owner = owner_of(cause->first->site);
        each(launch, cause->launches)
            add_to_launch_totals(
                &by_name, &(struct internal_launch){.name = launch->name,
                                                    .name_is_inferred = launch->name_is_inferred,
                                                    .count = launch->count});
        each(total, by_name.list)
            json_array_append_new(
                totals,
                JSON_OBJECT(
                    {"name", json_text(total->name)}, {"name_is", name_is_json(total)},
                    {"count", json_count(total->count)}, {"cause", cause_json(cause->first)},
                    {"variable",
                     json_text(cause->first->variable ? cause->first->variable->name : NULL)},
                    {"owner", json_text(owner_text(owner))},
                    {"site", json_text(line_text(owner))}));
    }
    return totals;
}

json_t *internal_launch_json(const struct internal_launch *launch)
{
    const struct device_symbol *variable = launch->variable;
    const struct image *image = launch->module ? launch->module->image : NULL;
    return JSON_OBJECT(
        {"name", json_text(launch->name)}, {"name_is", name_is_json(launch)},
        {"device", json_count(launch->gap->device)}, {"grid_id", json_count(launch->grid_id)},
        {"grid", triple_json(launch->grid)}, {"block", triple_json(launch->block)},
        {"thread", json_count(launch->tid)},
        {"during", json_text(launch->gap->device == UNKNOWN ? NULL : during_text(launch->gap))},
        {"cause", cause_json(launch)}, {"owner", json_text(owner_text(owner_of(launch->site)))},
        {"site", json_text(line_text(owner_of(launch->site)))},
        {"call", json_text(launch->call ? launch->call->name : NULL)},
        {"api", json_text(launch->call ? launch->call->api : NULL)},
        {"library", json_text(image && image->library ? image->library->path : NULL)},
        {"source", json_text(image ? image->source : NULL)},
        {"variable", json_text(variable ? variable->name : NULL)},
        {"bytes", json_count(variable ? variable->bytes : UNKNOWN)},
        {"header", json_text(variable ? variable->file : NULL)},
        {"line", json_count(variable ? variable->line : UNKNOWN)});
}

static json_t *group_json(const struct launch_group *group)
{
    const struct launch_shape *shape = &group->shape;
    return JSON_OBJECT({"count", json_count(group->count)}, {"grid", triple_json(shape->grid)},
                       {"block", triple_json(shape->block)},
                       {"threads", json_count(threads_in(shape->grid, shape->block))},
                       {"result", json_count(shape->result)},
                       {"captured", json_boolean(shape->captured)},
                       {"finished", json_count(group->reported ? group->finished : UNKNOWN)},
                       {"gpu_ms", json_milliseconds(group->finished ? group->gpu_ns : UNKNOWN)});
}

static json_t *kernel_json(const struct kernel *kernel)
{
    return JSON_OBJECT({"name", json_text(kernel->name)}, {"symbol", json_text(kernel->symbol)},
                       {"launched", json_count(kernel->all.launched)},
                       {"failed", json_count(kernel->all.failed)},
                       {"captured", json_count(kernel->all.captured)},
                       {"in_window", JSON_ARRAY(group, kernel->groups, group_json(group))});
}

json_t *image_json(const struct image *image)
{
    return JSON_OBJECT(
        {"name", json_text(image ? image_name(image) : NULL)},
        {"source", json_text(image ? image->source : NULL)},
        {"library", json_text(image && image->library ? image->library->path : NULL)},
        {"made_at_run_time", image ? json_boolean(image->made_at_run_time) : json_null()},
        {"targets", image ? texts_json(&image->targets) : json_null()});
}

static json_t *module_json(const struct process *process, const struct module *module)
{
    json_t *json = image_json(module->image);
    json_object_update_new(
        json,
        JSON_OBJECT({"at_ms", json_milliseconds(since_start(process, module->time))},
                    {"during", json_text(module->call ? module->call->name : NULL)},
                    {"bytes", json_count(module->bytes)}, {"kernels", json_count(module->kernels)},
                    {"variables", json_count(module->variables)},
                    {"variable_bytes", json_count(module->variable_bytes)},
                    {"internal_launches", json_count(module->internal_launches)}));
    return json;
}

static json_t *unloaded_json(const struct image *image)
{
    json_t *json = image_json(image);
    json_object_set_new(json, "internal_launches", json_count(zero_fill_count(image)));
    return json;
}

static json_t *jit_json(const struct process *process, const struct jit *jit)
{
    return JSON_OBJECT(
        {"operation", json_text(jit_operation_labels[jit->operation])},
        {"at_ms", json_milliseconds(since_start(process, jit->time))},
        {"ms", json_milliseconds(jit->ns)},
        {"module", json_text(jit->call && jit->call->image ? image_name(jit->call->image) : NULL)});
}

static json_t *library_json(const struct process *process, const struct library *library)
{
    if (!is_programs_library(process, library))
        return NULL;
    return JSON_OBJECT(
        {"path", json_text(library->path)},
        {"loaded_by", json_text(library->loaded_by ? library->loaded_by->path : NULL)},
        {"how", json_text(how_loaded(process, library))},
        {"at_ms", json_milliseconds(since_start(process, library->mapping->time))},
        {"constructor_order", json_count(library->mapping->constructor_order)},
        {"constructor_ms", json_milliseconds(library->mapping->constructor_ns)});
}

static json_t *source_json(const struct source_record *source)
{
    return JSON_OBJECT({"name", json_text(source_name_labels[source->name])},
                       {"working", json_boolean(source->working)},
                       {"detail", json_text(reason_text(source->why) ?: "")});
}

static json_t *header_json(const struct header_cost *cost)
{
    return JSON_OBJECT(
        {"name", json_text(cost->name)}, {"evidence", json_text(evidence_text(cost->evidence))},
        {"through", texts_json(&cost->through)}, {"variables", json_count(cost->variables)},
        {"variable_bytes", json_count(cost->variable_bytes)},
        {"kernels", json_count(cost->kernels)}, {"internal_launches", json_count(cost->launches)},
        {"launches_if_loaded", json_count(cost->launches_if_loaded)},
        {"constructors", json_count(cost->constructors)},
        {"libraries", JSON_ARRAY(library, cost->libraries, json_text(library_name(library)))});
}

static json_t *reached_json(const struct process *process)
{
    return JSON_OBJECT({"libcuda_mapped", json_boolean(driver_library(process))},
                       {"nvml_initialised", json_boolean(has_initialised_nvml(process))},
                       {"cuda_initialised", json_boolean(has_initialised_cuda(process))},
                       {"context_created", json_boolean(process->contexts.count)});
}

static json_t *failed_dlopen_json(const struct load_request *request)
{
    return request->error ? JSON_OBJECT({"name", json_text(request->name)},
                                        {"caller", json_text(library_name(request->caller))},
                                        {"error", json_text(request->error)})
                          : NULL;
}

json_t *process_json(const struct process *process)
{
    static const char *const states[] = {"running", "exited", "killed", "replaced", "sandboxed"};
    struct unloaded_code unloaded = find_unloaded_code(process);
    text_list caveats = list_caveats(process);
    open_call_list open_calls = find_open_calls(process);
    return JSON_OBJECT(
        {"pid", json_count(process->pid)}, {"parent", json_count(process->parent)},
        {"host", json_text(process->host)}, {"rank", json_count(process->rank)},
        {"command", texts_json(&process->command)}, {"state", json_text(states[process->state])},
        {"status", json_count(process->status)}, {"signal", json_count(process->signal)},
        {"complete", json_boolean(process->complete)},
        {"driver", json_text(driver_version(process))},
        {"module_loading", json_text(loading_text(process))},
        {"window",
         JSON_OBJECT({"limit", json_text(window_setting(process))},
                     {"closed_ms", json_milliseconds(since_start(process, process->window_end))},
                     {"reason", json_text(reason_text(process->window_reason))})},
        {"sources", JSON_ARRAY(source, process->sources, source_json(source))},
        {"coverage", coverage_json(process)}, {"caveats", texts_json(&caveats)},
        {"reached", reached_json(process)}, {"cuda_init", call_json(process, process->init)},
        {"contexts", JSON_ARRAY(context, process->contexts, context_json(process, context))},
        {"launches", totals_json(process)}, {"internal_totals", launch_totals_json(process)},
        {"kernels", JSON_ARRAY(kernel, process->kernels, kernel_json(kernel))},
        {"modules", module_count(process).certainty != NOT_KNOWN
                        ? JSON_ARRAY(module, process->modules, module_json(process, module))
                        : json_null()},
        {"modules_not_loaded", JSON_ARRAY(image, unloaded.images, unloaded_json(image))},
        {"jit", jit_count(process).certainty == NOT_KNOWN
                    ? json_null()
                    : JSON_ARRAY(jit, process->jits, jit_json(process, jit))},
        {"failed_calls", JSON_ARRAY(call, process->failures, call_json(process, call))},
        {"probes", JSON_ARRAY(call, process->probes, call_json(process, call))},
        {"libraries",
         JSON_ARRAY(library, process->program.libraries, library_json(process, library))},
        {"failed_dlopens", JSON_ARRAY(request, process->requests, failed_dlopen_json(request))},
        {"headers", JSON_ARRAY(cost, process->headers.list, header_json(cost))},
        {"open_calls",
         JSON_ARRAY(call, open_calls,
                    JSON_OBJECT({"call", json_text(call->name)}, {"thread", json_count(call->tid)},
                                {"ms", json_milliseconds(call->ns)}))},
        {"cold_start", ledger_json(cold_start_ledger(process), "ms", json_milliseconds)},
        {"driver_memory", ledger_json(driver_memory_ledger(process), "mib", json_mebibytes)},
        {"memory", memory_json(process)},
        {"program_memory_mib", json_mebibytes(program_memory(process))},
        {"tracer_ms", json_milliseconds(process->own_ns)},
        {"write_ms", json_milliseconds(process->write_ns)});
}
