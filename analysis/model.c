#include "analysis/model.h"

struct process *new_process(struct resolver *resolver)
{
    struct process *process = NEW(struct process);
    *process = (struct process){
        .program.resolver = resolver,
        .host = "",
        .pid = UNKNOWN,
        .parent = UNKNOWN,
        .rank = UNKNOWN,
        .size = UNKNOWN,
        .forked_at = UNKNOWN,
        .status = UNKNOWN,
        .signal = UNKNOWN,
        .main_time = UNKNOWN,
        .last_work = UNKNOWN,
        .own_ns = UNKNOWN,
        .write_ns = UNKNOWN,
        .cuda_version = UNKNOWN,
        .window_end = UNKNOWN,
        .names_end = UNKNOWN,
        .resident_peak = UNKNOWN,
    };
    return process;
}

struct call *call_with_id(const struct process *process, int64_t id)
{
    return find_number(&process->calls_by_id, id);
}

struct device *device_numbered(const struct process *process, int64_t ordinal)
{
    return ordinal >= 0 && ordinal < MAX_DEVICES ? (struct device *)&process->devices[ordinal]
                                                 : NULL;
}

const struct source_record *source_named(const struct process *process, enum source_name name)
{
    const struct source_record *found = NULL;
    each(source, process->sources)
        if (source->name == name)
            found = source;
    return found;
}

const struct source_record *working_source(const struct process *process, enum source_name name)
{
    each(source, process->sources)
        if (source->working && source->name == name)
            return source;
    return NULL;
}

bool has_names(const struct process *process)
{
    return working_source(process, SOURCE_OBSERVER);
}

bool does_gpu_work(const struct call *call)
{
    return call->class == CLASS_LAUNCH || call->class == CLASS_MEMSET || call->class == CLASS_COPY;
}

bool pins_host_memory(const struct call *call)
{
    return call->class == CLASS_ALLOCATE && strstr(call->name, "Host");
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
    each(library, process->program.libraries) {
        if (!library->mapping->batch || !library->mapping->batch->deepbind)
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
    each(entry, process->environment)
        if (starts_with(entry, name) && entry[strlen(name)] == '=')
            return entry + strlen(name) + 1;
    return NULL;
}

const char *program_name(const struct process *process)
{
    return file_name(FIRST(process->command) ?: "?");
}

int64_t since_start(const struct process *process, int64_t time)
{
    if (process->forked_at == UNKNOWN || time == UNKNOWN)
        return time;
    return time > process->forked_at ? time - process->forked_at : UNKNOWN;
}
