#include "report/inspection_json.h"

#include "analysis/code_sizes.h"
#include "analysis/prediction.h"
#include "findings/detectors.h"
#include "report/findings_json.h"
#include "report/process_json.h"

static json_t *size_json(const struct code_size *size)
{
    return JSON_OBJECT(
        {"name", json_text(size->name)},
        {"library", size->library ? json_text(size->library->path) : NULL},
        {"modules", size->stored_bytes ? json_count(size->modules) : NULL},
        {"kernels", json_count(size->kernels)}, {"code_bytes", json_count(size->code_bytes)},
        {"code_is", json_text(size->has_unknown_code ? "at least" : "exact")},
        {"data_bytes", json_count(size->data_bytes)},
        {"stored_bytes", size->stored_bytes ? json_count(size->stored_bytes) : NULL});
}

static json_t *duplicate_json(const struct duplicate *duplicate)
{
    const struct device_symbol *symbol = duplicate->symbol;
    return JSON_OBJECT({"kind", json_text(duplicate->is_kernel ? "kernel" : "variable")},
                       {"name", json_text(symbol->name)}, {"bytes", json_count(symbol->bytes)},
                       {"copies", json_count(duplicate->copies)},
                       {"header", json_text(symbol->file)},
                       {"library", json_text(duplicate->image->library->path)});
}

static json_t *code_json(const struct program *program)
{
    struct code_sizes sizes = measure_code(program);
    duplicate_list duplicates = find_duplicates(program, true);
    return JSON_OBJECT(
        {"total", size_json(&sizes.total)},
        {"libraries", JSON_ARRAY(size, sizes.libraries, size_json(size))},
        {"sources", JSON_ARRAY(size, sizes.sources, size_json(size))},
        {"headers", JSON_ARRAY(size, sizes.headers, size_json(size))},
        {"targets", JSON_ARRAY(target, sizes.targets,
                               JSON_OBJECT({"name", json_text(target->target)},
                                           {"count", json_count(target->count)},
                                           {"bytes", json_count(target->bytes)}))},
        {"relocatable_bytes", json_count(sizes.relocatable_bytes)},
        {"duplicates", JSON_ARRAY(duplicate, duplicates, duplicate_json(duplicate))});
}

json_t *inspection_json(const struct process *process)
{
    static const char *const keys[] = {"command", "module_loading", "internal_totals", "modules",
                                       "jit",     "libraries",      "headers"};
    const struct program *program = &process->program;
    finding_list findings = find_findings(process);
    json_t *as_run = process_json(process), *launches = json_object_get(as_run, "launches");
    json_t *json = JSON_OBJECT(
        {"format", json_integer(1)}, {"predicted", json_true()},
        {"architecture",
         json_text(program->architecture ? format("sm_%d", program->architecture) : NULL)},
        {"launches", json_pack("{sO sO sO}", "internal", json_object_get(launches, "internal"),
                               "internal_at_least", json_object_get(launches, "internal_at_least"),
                               "inexact_because", json_object_get(launches, "inexact_because"))},
        {"internal_launches", JSON_ARRAY(launch, process->internal, internal_launch_json(launch))},
        {"modules_that_cannot_run",
         JSON_ARRAY(image, process->images,
                    lacks_code_for_gpu(program, image) ? image_json(image) : NULL)},
        {"missing_libraries", texts_json(&process->missing_libraries)},
        {"device_code", code_json(program)}, {"findings", findings_json(process, &findings)});
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_object_set(json, keys[i], json_object_get(as_run, keys[i]));
    json_decref(as_run);
    return json;
}
