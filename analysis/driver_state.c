#include "analysis/driver_state.h"

#include "analysis/libraries.h"
#include "analysis/stacks.h"
#include "common/results.h"

bool uses_stand_in(const struct process *process)
{
    return driver_library(process) && strstr(driver_library(process)->path, STAND_IN_FOLDER);
}

bool uses_stub(const struct process *process)
{
    each(call, process->failures)
        if (call->result == RESULT_STUB_LIBRARY)
            return true;
    return false;
}

bool has_initialised_nvml(const struct process *process)
{
    each(call, process->calls)
        if (call->class == CLASS_NVML)
            return true;
    return false;
}

bool has_initialised_cuda(const struct process *process)
{
    return process->init && process->init->result == 0;
}

const struct call *runtime_gave_up(const struct process *process)
{
    const struct call *first =
        process->init || process->inherited_init || process->state != PROCESS_EXITED
            ? NULL
            : first_cuda_call(process);
    const char *api = first ? find_stack_trigger(first->stack).api : NULL;
    return api && !ends_with(api, "GetVersion") ? first : NULL;
}

bool tried_to_use_cuda(const struct process *process)
{
    if (process->coverage[EVIDENCE_DRIVER_USE].why.id)
        return true;
    return looked_for_cuda(process) &&
           (process->init || process->failures.count || process->contexts.count ||
            !driver_library(process) || runtime_gave_up(process) || bypassing_library(process));
}

static bool lists_folder_of(const char *list, const char *path)
{
    size_t folder = file_name(path) - path - 1;
    for (size_t length; list && *(list += strspn(list, ":")); list += length) {
        length = strcspn(list, ":");
        if (length - (list[length - 1] == '/') == folder && strncmp(list, path, folder) == 0)
            return true;
    }
    return false;
}

enum driver_search driver_search(const struct process *process, const struct library *driver)
{
    const struct library *loader = driver->loaded_by;
    if (lists_folder_of(variable_of(process, "LD_LIBRARY_PATH"), driver->path))
        return BY_LIBRARY_PATH;
    if (loader && lists_folder_of(loader->runpath ?: loader->rpath, driver->path))
        return BY_RUN_PATH;
    return BY_OTHER_SEARCH;
}

const char *driver_release(const struct process *process)
{
    static const char prefix[] = "libcuda.so.";
    const struct library *driver = driver_library(process);
    const char *name = driver ? file_name(driver->file.path) : "";
    return starts_with(name, prefix) && strchr(name + strlen(prefix), '.') ? name + strlen(prefix)
                                                                           : NULL;
}

const char *cuda_release(const struct process *process)
{
    int64_t version = process->cuda_version;
    return version > 0 ? format("%ld.%ld", version / 1000, version % 1000 / 10) : NULL;
}
