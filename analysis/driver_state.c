#include "analysis/driver_state.h"

#include "analysis/libraries.h"
#include "analysis/stacks.h"
#include "trace/results.h"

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
    const char *api = first ? find_stack_trigger(process, first->stack).api : NULL;
    return api && !ends_with(api, "GetVersion") ? first : NULL;
}

bool tried_to_use_cuda(const struct process *process)
{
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

const char *driver_origin_text(const struct process *process)
{
    const struct library *driver = driver_library(process),
                         *loader = driver ? driver->loaded_by : NULL;
    if (!driver)
        return "No libcuda was loaded";
    const char *search = NULL;
    if (lists_folder_of(variable_of(process, "LD_LIBRARY_PATH"), driver->path))
        search = "found through LD_LIBRARY_PATH";
    else if (loader && lists_folder_of(loader->runpath ?: loader->rpath, driver->path))
        search = "found through its run path";
    return format("libcuda is %s (%s)", driver->file.path,
                  join(how_loaded(process, driver), ", ", search) ?: "loader unknown");
}
