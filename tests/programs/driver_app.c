// Drives the driver API as its arguments say: each is a step, with an optional count or path after
// a colon. `repeat:N`, `threads:N` and `fork` apply to all the steps after them, up to `join`.
// APP_ROUTE picks how functions are found: "proc" as the runtime does, "ptsz", "dlsym", "global" or
// "cuda11".
#include <cuda.h>
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/procfs.h"
#include "common/text.h"
#include "tests/fake/fake.h"
#include "tests/fake/kernel_module.h"

// clang-format off
#define FUNCTIONS(X) \
    X(cuInit) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) \
    X(cuDevicePrimaryCtxReset) X(cuCtxCreate_v4) X(cuCtxDestroy) X(cuCtxSetCurrent) \
    X(cuCtxSynchronize) X(cuStreamCreate) X(cuStreamBeginCapture) X(cuStreamEndCapture) \
    X(cuGraphInstantiate) X(cuGraphLaunch) X(cuMemAlloc) X(cuMemGetInfo) X(cuMemsetD8Async) \
    X(cuMemcpyHtoDAsync) X(cuLibraryLoadData) X(cuModuleLoadData) X(cuModuleGetFunction) \
    X(cuLibraryGetKernel) X(cuLaunchKernel) X(cuLaunchKernelEx) X(cuMemFree) X(cuMemAllocManaged) \
    X(cuMemCreate) X(cuMemRelease) X(cuMemHostAlloc) X(cuCtxSetLimit) X(cuModuleUnload) \
    X(cuMemcpyDtoDAsync)
// clang-format on

// cuda.h renames these functions to their current symbols, here and in each use.
#define MEMBER(name) __typeof__(&name) name; // NOLINT(*macro-parentheses)
#define QUOTED(name) #name
static struct {
    FUNCTIONS(MEMBER)
} api;

struct state {
    char **steps;
    CUcontext context;
    CUstream stream;
    CUfunction kernel;
    CUmodule module;
    CUdeviceptr managed;
    CUmemGenericAllocationHandle physical;
};

static void *look_up(const char *symbol, int version)
{
    const char *route = getenv("APP_ROUTE") ?: "proc";
    void *library =
             dlopen("libcuda.so.1", RTLD_NOW | (same_text(route, "global") ? RTLD_GLOBAL : 0)),
         *function;
    if (!library)
        exit(3);
    if (same_text(route, "dlsym") || same_text(route, "global"))
        return dlsym(same_text(route, "global") ? RTLD_DEFAULT : library, symbol);
    __typeof__(&cuGetProcAddress) get = dlsym(library, "cuGetProcAddress_v2");
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(symbol, "_"), symbol);
    if (same_text(route, "cuda11"))
        get = dlsym(library, "cuGetProcAddress");
    else
        get("cuGetProcAddress", (void **)&get, 12000, 0, NULL);
    get(name, &function, version,
        same_text(route, "ptsz") ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0, NULL);
    return function;
}

static CUresult initialise(void)
{
#ifdef LINKED
#define FIND(name) api.name = name;
#else
#define FIND(name) api.name = look_up(QUOTED(name), CUDA_VERSION);
#endif
    FUNCTIONS(FIND)
    errno = EDOM;
    CUresult result = api.cuInit(0);
    return errno == EDOM ? result : CUDA_ERROR_ASSERT;
}

static CUresult launch(const struct state *state, CUfunction kernel, unsigned threads)
{
    return api.cuLaunchKernel(kernel, 2, 3, 4, threads, 1, 1, 0, state->stream, (void *[]){NULL},
                              NULL);
}

static int launch_as_runtime(void *state)
{
    return launch(state, ((struct state *)state)->kernel, 32);
}

static CUresult make_kernel(struct state *state, const char *name)
{
    CUmodule module;
    return api.cuModuleLoadData(&module, "// PTX would stand here")
               ?: api.cuModuleGetFunction(&state->kernel, module, name);
}

static pthread_mutex_t allocations_lock = PTHREAD_MUTEX_INITIALIZER;
static CUdeviceptr allocations[8192];
static size_t allocation_count;

static CUresult allocate(size_t bytes)
{
    CUdeviceptr memory;
    CUresult result = api.cuMemAlloc(&memory, bytes);
    pthread_mutex_lock(&allocations_lock);
    if (!result && allocation_count < COUNT_OF(allocations))
        allocations[allocation_count++] = memory;
    pthread_mutex_unlock(&allocations_lock);
    return result;
}

static CUresult free_one(size_t which)
{
    CUdeviceptr memory = 0;
    pthread_mutex_lock(&allocations_lock);
    if (allocation_count) {
        which %= allocation_count--;
        memory = allocations[which];
        allocations[which] = allocations[allocation_count];
    }
    pthread_mutex_unlock(&allocations_lock);
    return api.cuMemFree(memory);
}

enum modules { EAGERLY, LINKED_ONLY, LAZILY };

// `text` is ADDRESS,SIZE,PATH: a library and its .nvFatBinSegment. Loads each module, as under
// EAGER.
static CUresult load_embedded(struct state *state, const char *text, enum modules which)
{
    char *rest;
    struct link_map *map;
    uintptr_t address = strtoul(text, &rest, 16), end = address + strtoul(rest + 1, &rest, 16);
    if (dlinfo(dlopen(rest + 1, RTLD_LAZY), RTLD_DI_LINKMAP, &map) != 0)
        exit(3);
    enum { WRAPPER_SIZE = 24 };
    for (CUlibrary library; address < end; address += WRAPPER_SIZE) {
        const uint32_t *wrapper = (const uint32_t *)(map->l_addr + address);
        if (which == LINKED_ONLY && wrapper[1] != 2) // with -rdc, the runtime loads only version 2
            continue;
        if (which != LAZILY)
            api.cuModuleLoadData(&(CUmodule){0}, wrapper);
        else if (api.cuLibraryLoadData(&library, wrapper, NULL, NULL, 0, NULL, NULL, 0) ==
                 CUDA_SUCCESS)
            api.cuLibraryGetKernel((CUkernel *)&state->kernel, library, "lazy");
    }
    return CUDA_SUCCESS;
}

static CUresult time_launches(const struct state *state, long count)
{
    struct timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    for (long i = 0; i < count; i++)
        launch(state, state->kernel, 32);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    printf("{\"launch_ns\": %.2f}\n",
           ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
               (double)count);
    return CUDA_SUCCESS;
}

// For functions that this toolkit's headers may lack.
enum { LATEST = 13050 };
#define CALL_BY_NAME(symbol, ...) ((CUresult(*)(__VA_ARGS__))look_up(symbol, LATEST))
#define ON_STREAM(symbol) CALL_BY_NAME(symbol, CUstream)(state->stream)

#define STEP(word, action)     \
    if (same_text(name, word)) \
    return (action)

// NOLINTNEXTLINE(readability-function-cognitive-complexity): a flat table
static int take_step(struct state *state, const char *name, const char *text)
{
    long number = strtol(text, NULL, 10);
    struct buffer image = {0};
    size_t bytes;
    STEP("init", initialise());
    STEP("context", api.cuDevicePrimaryCtxRetain(&state->context, number)
                        ?: api.cuCtxSetCurrent(state->context));
    STEP("release", api.cuDevicePrimaryCtxRelease(number));
    STEP("reset", api.cuDevicePrimaryCtxReset(number));
    STEP("create", api.cuCtxCreate_v4(&state->context, NULL, 0, number));
    STEP("destroy", api.cuCtxDestroy(state->context));
    STEP("stream", api.cuStreamCreate(&state->stream, CU_STREAM_NON_BLOCKING));
    STEP("kernel", make_kernel(state, *text ? text : "work"));
    STEP("cubin",
         !read_whole_file(text, &image) || api.cuModuleLoadData(&state->module, image.data));
    STEP("eager", load_embedded(state, text, EAGERLY));
    STEP("linked", load_embedded(state, text, LINKED_ONLY));
    STEP("lazy", load_embedded(state, text, LAZILY));
    STEP("launch", launch(state, state->kernel, number ?: 32));
    STEP("link", CALL_BY_NAME("cuLinkAddData_v2", void *, int, const char *)(NULL, 1, "// PTX"));
    STEP("occupancy", CALL_BY_NAME("cuOccupancyMaxActiveBlocksPerMultiprocessor", int *,
                                   CUfunction)(&(int){0}, state->kernel));
    STEP("raw_exit", (int)syscall(SYS_exit_group, number));
    STEP("launch_null", launch(state, NULL, 32));
    STEP("launch_ex", api.cuLaunchKernelEx(&(CUlaunchConfig){5, 1, 1, 64, 1, 1, 0, state->stream},
                                           state->kernel, (void *[]){NULL}, NULL));
    STEP("launch_future",
         ((CUresult(*)(CUfunction))look_up("cuLaunchKernel", 99000))(state->kernel));
    STEP("look_up", !look_up(text, LATEST));
    STEP("recapture", ON_STREAM("cuStreamBeginRecaptureToGraph"));
    STEP("host_function", ON_STREAM("cuLaunchHostFunc_v2"));
    STEP("future_capture", ON_STREAM("cuFutureCapture"));
    STEP("free_async", CALL_BY_NAME("cuMemFreeAsync", long, CUstream)(0, state->stream));
    STEP("copy_with_attributes", CALL_BY_NAME("cuMemcpyWithAttributesAsync", long, long, long, long,
                                              CUstream)(0, 0, 0, 0, state->stream));
    STEP("future_launch",
         CALL_BY_NAME("cuFutureLaunch", CUstream, double, struct fake_words,
                      float)(state->stream, 0.5, (struct fake_words){.word[19] = 7}, 0.25F));
    STEP("refused",
         ((int (*)(const char *, unsigned))dlsym(dlopen("libcupti.so.13", RTLD_NOW),
                                                 "fake_refuse_launch"))("too_wide", 2048));
    STEP("runtime_launch",
         ((int (*)(int (*)(void *), void *))dlsym(dlopen("libcupti.so.13", RTLD_NOW),
                                                  "fake_runtime_call"))(launch_as_runtime, state));
    STEP("time_launches", time_launches(state, number));
    STEP("alloc", allocate(number ?: 4));
    STEP("free", free_one(number));
    STEP("managed", api.cuMemAllocManaged(&state->managed, number, CU_MEM_ATTACH_GLOBAL));
    STEP("free_managed", api.cuMemFree(state->managed));
    STEP("set_managed", api.cuMemsetD8Async(state->managed, 0, number, state->stream));
    STEP("physical", api.cuMemCreate(&state->physical, number, NULL, 0));
    STEP("release_physical", api.cuMemRelease(state->physical));
    STEP("pin", api.cuMemHostAlloc(&(void *){0}, number, 0));
    STEP("stack_limit", api.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, number));
    STEP("heap_limit", api.cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, number));
    STEP("unload", api.cuModuleUnload(state->module));
    STEP("device_copy", api.cuMemcpyDtoDAsync(0, 256, number, state->stream));
    STEP("memory_info", api.cuMemGetInfo(&bytes, &bytes));
    STEP("memset", api.cuMemsetD8Async(0, 0, number ?: 100003, state->stream));
    STEP("copy", api.cuMemcpyHtoDAsync(0, "", 1, state->stream));
    STEP("sync", api.cuCtxSynchronize());
    STEP("capture", api.cuStreamBeginCapture(state->stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    STEP("end_capture", api.cuStreamEndCapture(state->stream, &(CUgraph){0}));
    STEP("instantiate", api.cuGraphInstantiate(&(CUgraphExec){0}, NULL, 0));
    STEP("replay", api.cuGraphLaunch(NULL, state->stream));
    STEP("subscribe", ((int (*)(void *, void *, void *))dlsym(dlopen("libcupti.so.13", RTLD_NOW),
                                                              "cuptiSubscribe"))(
                          &bytes, (void *)sched_yield, NULL));
    STEP("dlopen", !dlopen(text, RTLD_NOW));
    STEP("setenv", putenv(strdup(text)));
    STEP("system", system(text)); // NOLINT(cert-env33-c)
    STEP("wait", wait(NULL) > 0 || errno != ECHILD);
    STEP("sleep", usleep(1000 * number));
    STEP("say", puts(text) < 0 || fflush(stdout));
    STEP("close_all", (closefrom(0), 0));
    STEP("signal", raise(number));
    STEP("exit", (exit(number), 0));
    STEP("_exit", (_exit(number), 0));
    fprintf(stderr, "unknown step %s\n", name);
    exit(2);
}

static char **run_steps(struct state *state);

static void *run_thread(void *data)
{
    struct state state = *(struct state *)data;
    if (state.context)
        api.cuCtxSetCurrent(state.context);
    return run_steps(&state);
}

static char **run_block(struct state *state, const char *name, long count)
{
    char **body = state->steps, **after = body;
    pthread_t threads[64] = {0};
    if (same_text(name, "fork") && (fflush(stdout), fork()) == 0) {
        run_steps(state);
        exit(0);
    }
    for (long i = 0; same_text(name, "repeat") && i < count; i++) {
        state->steps = body;
        run_steps(state);
    }
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (getenv("APP_SMALL_STACKS"))
        pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN + 8192);
    for (long i = 0; same_text(name, "threads") && i < count; i++)
        pthread_create(&threads[i], &attributes, run_thread, state);
    for (long i = 0; same_text(name, "threads") && i < count; i++)
        pthread_join(threads[i], NULL);
    int status = 0;
    if (same_text(name, "fork") && wait(&status) > 0 && status)
        printf("child=%d\n", status);
    for (int open = 1; *after && open; after++)
        open += starts_with(*after, "repeat") + starts_with(*after, "threads") +
                same_text(*after, "fork") - same_text(*after, "join");
    return after;
}

// Prints each step that fails, so that traced and untraced runs can be compared.
static char **run_steps(struct state *state)
{
    while (*state->steps && !same_text(*state->steps, "join")) {
        char name[32];
        const char *step = *state->steps++, *text = strchr(step, ':') ? strchr(step, ':') + 1 : "";
        snprintf(name, sizeof name, "%.*s", (int)strcspn(step, ":"), step);
        int result = 0;
        if (same_text(name, "repeat") || same_text(name, "threads") || same_text(name, "fork"))
            state->steps = run_block(state, name, strtol(text, NULL, 10));
        else if ((result = take_step(state, name, text)))
            printf("%s=%d\n", name, result);
    }
    return state->steps;
}

__attribute__((used)) static const int *const keeps_kernel_module = &fake_kernel_module;

int main(int argc, char **argv)
{
    (void)argc;
    run_steps(&(struct state){argv + 1});
    return 0;
}
