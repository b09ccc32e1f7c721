#include "shim/output/process_record.h"

#include <time.h>
#include <unistd.h>

#include "common/procfs.h"
#include "common/run_folder.h"
#include "shim/base/base.h"
#include "shim/base/config.h"

bool is_recorded_variable(const char *name)
{
    static const char *const names[] = {
        "CUDA_VISIBLE_DEVICES",
        "CUDA_DEVICE_ORDER",
        "CUDA_MODULE_LOADING",
        "CUDA_MODULE_DATA_LOADING",
        "CUDA_LAUNCH_BLOCKING",
        "CUDA_DEVICE_MAX_CONNECTIONS",
        "CUDA_CACHE_DISABLE",
        "CUDA_CACHE_PATH",
        "CUDA_CACHE_MAXSIZE",
        "CUDA_FORCE_PTX_JIT",
        "CUDA_DISABLE_PTX_JIT",
        "CUDA_DISABLE_JIT",
        "CUDA_FORCE_JIT",
        "CUDA_FORCE_PRELOAD_LIBRARIES",
        "CUDA_INJECTION64_PATH",
        "CUDA_MPS_PIPE_DIRECTORY",
        "CUDA_HOME",
        "NVIDIA_VISIBLE_DEVICES",
        "NVIDIA_DRIVER_CAPABILITIES",
        "LD_LIBRARY_PATH",
        "LD_PRELOAD",
        "LD_BIND_NOW",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}

void list_environment(struct buffer *entries)
{
    for (char **entry = environ; entry && *entry; entry++) {
        char name[48];
        size_t length = strcspn(*entry, "=");
        if (length >= sizeof name || !(*entry)[length])
            continue;
        *(char *)mempcpy(name, *entry, length) = '\0';
        if (is_recorded_variable(name) || is_launcher_variable(name))
            buffer_append_text(entries, *entry);
    }
}

void encode_process_record(struct buffer *out, const char *run, uint64_t forked_at)
{
    const struct config *settings = config();
    struct timespec wall;
    struct process_stat stat;
    struct buffer environment = {0};
    clock_gettime(CLOCK_REALTIME, &wall);
    uint64_t time = now();
    bool has_stat = read_process_stat(getpid(), &stat);
    list_environment(&environment);
    ENCODE(out, process, time, .format = TRACE_FORMAT, .version = CTXTRACE_VERSION, .run = run,
           .host = short_host_name(), .pid = present(getpid()), .parent = present(getppid()),
           .started_us = present((int64_t)((SECONDS(wall.tv_sec) + wall.tv_nsec - time) / 1000)),
           .forked_at = present(forked_at ? (int64_t)forked_at : UNKNOWN),
           .pid_space = has_stat ? pid_space_id() : 0,
           .start_ticks = present(has_stat ? (int64_t)stat.start_ticks : UNKNOWN),
           .command = texts_in(&settings->command), .directory = settings->directory,
           .launcher = settings->placement.launcher, .rank = present(settings->placement.rank),
           .local_rank = present(settings->placement.local_rank),
           .size = present(settings->placement.size),
           .job = *settings->placement.job ? settings->placement.job : NULL,
           .window = present((int64_t)settings->window.operations),
           .window_ns = present((int64_t)settings->window.nanoseconds),
           .environment = texts_in(&environment));
    buffer_free(&environment);
}
