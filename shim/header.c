#include "shim/header.h"

#include <time.h>
#include <unistd.h>

#include "shim/config.h"
#include "shim/shim.h"
#include "trace/procfs.h"
#include "trace/run_folder.h"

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

void put_variables(struct buffer *out)
{
    open_object(out, "variables");
    for (char **entry = environ; entry && *entry; entry++) {
        char name[48];
        size_t length = strcspn(*entry, "=");
        if (length >= sizeof name || !(*entry)[length])
            continue;
        *(char *)mempcpy(name, *entry, length) = '\0';
        if (is_recorded_variable(name) || is_launcher_variable(name))
            put_text(out, name, *entry + length + 1);
    }
    close_object(out);
}

static void put_command(struct buffer *out)
{
    const struct buffer *words = &config()->command;
    open_array(out, "command");
    for (size_t at = 0; !words->failed && at < words->length; at += strlen(words->data + at) + 1)
        put_text(out, NULL, words->data + at);
    close_array(out);
}

static void put_placement(struct buffer *out, const struct placement *placement)
{
    if (!placement->launcher)
        return;
    put_text(out, "launcher", placement->launcher);
    put_int(out, "rank", placement->rank);
    if (placement->local_rank >= 0)
        put_int(out, "local_rank", placement->local_rank);
    if (placement->size >= 0)
        put_int(out, "size", placement->size);
    put_text(out, "job", *placement->job ? placement->job : NULL);
}

void encode_header(struct buffer *out, const char *run, uint64_t forked_at)
{
    struct timespec wall;
    struct process_stat stat;
    clock_gettime(CLOCK_REALTIME, &wall);
    uint64_t time = now();

    encode_begin(out, RECORD_process, time);
    put_int(out, "format", TRACE_FORMAT);
    put_text(out, "version", CTXTRACE_VERSION);
    put_text(out, "run", run);
    put_text(out, "host", short_host_name());
    put_int(out, "pid", getpid());
    put_int(out, "parent", getppid());
    put_int(out, "started_us", (int64_t)((SECONDS(wall.tv_sec) + wall.tv_nsec - time) / 1000));
    if (forked_at)
        put_int(out, "forked_at", (int64_t)forked_at);
    if (read_process_stat(getpid(), &stat)) {
        put_address(out, "pid_space", pid_space_id());
        put_int(out, "start_ticks", (int64_t)stat.start_ticks);
    }
    put_command(out);
    put_text(out, "directory", config()->directory);
    put_placement(out, &config()->placement);
    if (config()->window.operations != UINT64_MAX)
        put_int(out, "window", (int64_t)config()->window.operations);
    if (config()->window.nanoseconds != UINT64_MAX)
        put_int(out, "window_ns", (int64_t)config()->window.nanoseconds);
    put_variables(out);
    encode_end(out);
}
