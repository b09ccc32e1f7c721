#include "analysis/model.h"

struct call *call_with_id(struct process *process, int64_t id)
{
    return *map_number(&process->calls_by_id, id);
}

const struct source *source_named(const struct process *process, const char *name)
{
    const struct source *found = NULL;
    each(source, process->sources)
        if (same_text(source->name, name))
            found = source;
    return found;
}

const struct source *working_source(const struct process *process, const char *name)
{
    const struct source *found = NULL;
    each(source, process->sources)
        if (source->working && same_text(source->name, name))
            found = source;
    return found;
}

bool modules_are_known(const struct process *process)
{
    return working_source(process, "cupti") || has_names(process) || !process->contexts.count;
}

int64_t modules_watched_until(const struct process *process)
{
    if (!modules_are_known(process))
        return 0;
    return process->names_end != UNKNOWN    ? process->names_end
           : process->window_end != UNKNOWN ? process->window_end
                                            : INT64_MAX;
}

bool has_names(const struct process *process)
{
    return working_source(process, "names");
}

bool is_driver_request(const struct process *process, const struct load_request *request)
{
    return request->time > process->forked_at &&
           starts_with(file_name(request->name), "libcuda.so") &&
           !(request->caller && starts_with(file_name(request->caller->path), "libnvidia-ml"));
}

bool is_driver_call(const struct call *call)
{
    return !call->inherited && call->class != CLASS_NVML && call->class != CLASS_COMPILE;
}

const struct library *bypassing_library(const struct process *process)
{
    each(library, process->libraries) {
        if (!library->batch || !library->batch->deepbind)
            continue;
        each(name, library->needed)
            if (starts_with(name, "libcuda"))
                return library;
        if (library->has_device_code)
            return library;
    }
    return NULL;
}

bool looked_for_cuda(const struct process *process)
{
    each(call, process->calls)
        if (is_driver_call(call))
            return true;
    each(request, process->requests)
        if (is_driver_request(process, request))
            return true;
    return bypassing_library(process);
}

const char *variable_of(const struct process *process, const char *name)
{
    return text_of(process->variables, name);
}

const char *program_name(const struct process *process)
{
    return file_name(FIRST(process->command) ?: "?");
}
