#include "tests/fake/fake.h"

#include <cuda.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "binary/fatbin.h"
#include "common/cubin.h"
#include "common/text.h"
#include "tests/fake/kernel_module.h"
#include "tests/fake/memory.h"

#undef cuGetProcAddress
CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags);

// NOLINTBEGIN(readability-non-const-parameter, readability-inconsistent-declaration-parameter-name)

enum { MAX_GPUS = 8 };

struct CUctx_st {
    _Atomic int device, references;
    _Atomic bool active;
    _Atomic uint32_t stacks, rest; // its memory
    _Atomic size_t heap_limit;
};

struct CUstream_st {
    CUcontext context;
    _Atomic bool capturing, busy;
};

struct CUmod_st {
    const void *image;
    _Atomic bool loaded;
    uint32_t memory;
    bool is_library;
};

struct CUfunc_st {
    CUmodule module;
    const char *name;
    bool is_marker, spins, faults, is_slow;
    _Atomic bool needs_more_stack, needs_heap;
};

const struct fake_observer *_Atomic fake_observer;
struct fake_truth fake_truth;
__thread size_t fake_memset_bytes;

static struct CUctx_st primaries[MAX_GPUS];
static struct CUstream_st default_stream;
static _Atomic uint64_t grid_counters[MAX_GPUS];
static pthread_mutex_t big_lock = PTHREAD_MUTEX_INITIALIZER;
static __thread CUcontext stack[8];
static __thread int depth;
static _Atomic pid_t initialised_by;
static _Atomic bool shut_down, is_quick;
static _Atomic int captures;

int fake_setting(const char *name, int otherwise)
{
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : otherwise;
}

void fake_enter(const char *function)
{
    const struct fake_observer *observer = fake_observer;
    if (observer)
        observer->entered(function);
    while (!is_quick && same_text(getenv("FAKE_HANG"), function))
        pause();
}

static uint64_t take_id(int device, const char *kernel, bool internal)
{
    const struct fake_observer *observer = fake_observer;
    uint64_t id = ++grid_counters[device];
    if (internal)
        fake_truth.internal++;
    if (observer && kernel)
        observer->launched(kernel, id, device, internal);
    return id;
}

static CUstream stream_or_default(CUstream stream)
{
    return (uintptr_t)stream > (uintptr_t)CU_STREAM_PER_THREAD ? stream : &default_stream;
}

static CUcontext context_of(CUstream stream)
{
    return stream_or_default(stream)->context ?: stack[depth];
}

static void shut_driver_down(void)
{
    shut_down = true;
    FILE *file = getenv("FAKE_TRUTH") && getpid() == initialised_by
                     ? fopen(getenv("FAKE_TRUTH"), "w")
                     : NULL;
    if (!file)
        return;
#define COUNT(name) fprintf(file, "\"" #name "\": %d, ", fake_truth.name)
    fputc('{', file);
    COUNT(markers), COUNT(markers_on_busy_gpu), COUNT(broken_captures), COUNT(finalized),
        COUNT(exits_missed);
    COUNT(application), COUNT(modules), COUNT(compiled), COUNT(contexts);
    COUNT(gpu_mib), COUNT(gpu_peak_mib);
    COUNT(flushes_that_waited), COUNT(cupti_is_on), COUNT(kernels_while_debugged);
    fprintf(file, "\"internal\": %d}\n", fake_truth.internal);
    fclose(file);
}

CUresult cuInit(unsigned flags)
{
    (void)flags;
    fake_enter(__func__);
    if (initialised_by)
        return initialised_by == getpid() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
    const char *device_file = getenv("FAKE_OPEN");
    if (device_file)
        open(device_file, O_RDWR);
    if (fake_setting("FAKE_INIT_RESULT", 0))
        return fake_setting("FAKE_INIT_RESULT", 0);
    initialised_by = getpid();
    is_quick = !getenv("FAKE_HANG");
    atexit(shut_driver_down);
    int error = errno;
    fake_debugger_attach();
    errno = error;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = fake_setting("FAKE_VERSION", 13000);
    return fake_setting("FAKE_VERSION_RESULT", 0);
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode *mode)
{
    *mode = same_text(getenv("CUDA_MODULE_LOADING"), "EAGER") ? CU_MODULE_EAGER_LOADING
                                                              : CU_MODULE_LAZY_LOADING;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    (void)device;
    snprintf(name, size, "%s", getenv("FAKE_GPU_NAME") ?: "Made-up GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    // As on a real machine, an ordinal says nothing about which GPU it is.
    memset(uuid, 0xA0 + device + fake_setting("CUDA_VISIBLE_DEVICES", 0), sizeof *uuid);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    (void)device;
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? GPU_ARCHITECTURE / 10
                                                                       : GPU_ARCHITECTURE % 10;
    if (attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
        *value = 64;
    if (attribute == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)
        *value = 2048;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit)
{
    (void)limit;
    *value = 1024;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    if (attribute != CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
        return CUDA_ERROR_NOT_SUPPORTED;
    *value = same_text(function->name, "deep") ? 8192 : 0;
    return CUDA_SUCCESS;
}

static CUresult activate(CUcontext context, CUdevice device)
{
    if (initialised_by != getpid())
        return CUDA_ERROR_NOT_INITIALIZED;
    pthread_mutex_lock(&big_lock);
    if (!context->active) {
        context->device = device;
        context->active = true;
        fake_truth.contexts++;
        context->heap_limit = 8 << 20;
        context->rest = allocate_memory(VIDEO_MEMORY, 64);
        allocate_memory(SYSTEM_MEMORY, 4);
        free_memory(allocate_memory(VIDEO_MEMORY, 8));
        context->stacks = allocate_memory(VIDEO_MEMORY, 192);
        usleep(1000 * fake_setting("FAKE_CONTEXT_MS", 0));
        for (int i = fake_setting("FAKE_CONTEXT_LAUNCHES", 0); i > 0; i--)
            take_id(device, "memset32", true);
    }
    context->references++;
    pthread_mutex_unlock(&big_lock);
    return CUDA_SUCCESS;
}

static void deactivate(CUcontext context)
{
    context->active = false;
    free_memory(atomic_exchange(&context->stacks, 0));
    free_memory(atomic_exchange(&context->rest, 0));
}

static void resize_stacks(CUcontext context, uint64_t mebibytes)
{
    free_memory(context->stacks);
    context->stacks = allocate_memory(VIDEO_MEMORY, mebibytes);
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value)
{
    if (limit == CU_LIMIT_STACK_SIZE)
        resize_stacks(stack[depth], (value + 512) / 8);
    else if (limit == CU_LIMIT_MALLOC_HEAP_SIZE)
        stack[depth]->heap_limit = value;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    fake_enter(__func__);
    if (device < 0 || device >= fake_setting("FAKE_GPUS", 1))
        return CUDA_ERROR_INVALID_DEVICE;
    return activate(*context = &primaries[device], device);
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    if (--primaries[device].references <= 0) {
        deactivate(&primaries[device]);
        fake_truth.busy = false;
    }
    return shut_down ? CUDA_ERROR_DEINITIALIZED : CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    deactivate(&primaries[device]);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    *flags = 0;
    *active = device < MAX_GPUS && primaries[device].active;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    (void)flags;
    return activate(stack[depth] = *context = calloc(1, sizeof **context), device);
}

CUresult cuCtxCreate_v4(CUcontext *context, CUctxCreateParams *parameters, unsigned flags,
                        CUdevice device)
{
    (void)parameters;
    return cuCtxCreate_v2(context, flags, device);
}

CUresult cuCtxDestroy_v2(CUcontext context)
{
    deactivate(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    stack[depth] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = stack[depth];
    return shut_down ? CUDA_ERROR_DEINITIALIZED : CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    if (!context->active || shut_down)
        abort(); // the tracer used a context that is gone
    stack[++depth] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    *context = stack[depth--];
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    fake_enter(__func__);
    while (fake_truth.busy)
        usleep(1000);
    return fake_truth.faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    (void)flags;
    *stream = calloc(1, sizeof **stream);
    (*stream)->context = stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    *context = context_of(stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream)
{
    stream = stream_or_default(stream);
    fake_truth.broken_captures += stream->capturing;
    return stream->busy && fake_truth.busy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode)
{
    (void)mode;
    stream->capturing = true;
    captures++;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginRecaptureToGraph(CUstream stream)
{
    return cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

static CUresult keep_busy(CUstream stream)
{
    fake_truth.busy = stream_or_default(stream)->busy = true;
    return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc_v2(CUstream stream)
{
    return keep_busy(stream);
}

CUresult cuMemFreeAsync(CUdeviceptr memory, CUstream stream)
{
    (void)memory;
    return keep_busy(stream);
}

CUresult cuMemcpyWithAttributesAsync(void)
{
    take_id(stack[depth]->device, "memcpy_post", true);
    return CUDA_SUCCESS;
}

// No header has these two. The first checks arguments of every sort, in registers and beyond.
CUresult cuFutureLaunch(CUstream stream, double half, const struct fake_words words, float quarter)
{
    take_id(context_of(stream)->device, NULL, false);
    keep_busy(stream);
    return half == 0.5 && quarter == 0.25F && words.word[COUNT_OF(words.word) - 1] == 7
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFutureCapture(CUstream stream)
{
    return cuStreamBeginRecaptureToGraph(stream);
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    (void)flags;
    *event = NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxRecordEvent(CUcontext context, CUevent event)
{
    (void)context, (void)event;
    fake_truth.broken_captures += captures > 0;
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event)
{
    (void)event;
    return fake_truth.busy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    *graph = NULL;
    stream->capturing = false;
    captures--;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    *status = stream_or_default(stream)->capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                   : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags)
{
    (void)graph, (void)flags;
    *executable = NULL;
    grid_counters[stack[depth]->device] += 3;
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream)
{
    (void)executable, (void)stream;
    return CUDA_SUCCESS;
}

CUresult cuMemHostRegister_v2(void *memory, size_t size, unsigned flags)
{
    (void)memory, (void)size, (void)flags;
    return getenv("FAKE_NO_PINNING") ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

// The GPU sees host memory at another address, as on systems without unified addressing.
CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *memory, unsigned flags)
{
    (void)flags;
    *address = ~(uintptr_t)memory;
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr memory, unsigned char value, size_t size, CUstream stream)
{
    (void)value;
    fake_enter(__func__);
    if (stream_or_default(stream)->capturing || (size <= 4096 && memory < FIRST_MANAGED_ADDRESS))
        return CUDA_SUCCESS;
    fake_memset_bytes = size;
    for (int i = fake_setting("FAKE_MEMSET_LAUNCHES", 1); i > 0; i--)
        take_id(context_of(stream)->device, (memory | size) % 4 ? "memset8" : "memset32", true);
    fake_memset_bytes = 0;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    fake_enter(__func__);
    if (size >= 1 << 20)
        take_id(context_of(stream)->device, "memcpy128", true);
    if (size < 1 << 20 || size % 4096)
        take_id(context_of(stream)->device,
                (to | from | size) % 4 ? "memcpy_post" : "memcpy32_post", true);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
    (void)to, (void)from, (void)size, (void)stream;
    fake_truth.busy = false;
    return CUDA_SUCCESS;
}

// The image's last cubin for this GPU, to be freed.
static unsigned char *unpack(const void *image, size_t *size)
{
    const Elf64_Ehdr *header = image;
    if (memcmp(image, WRAPPER_MAGIC, strlen(WRAPPER_MAGIC)) == 0)
        image = ((const void *const *)image)[1];
    struct fatbin fatbin = {0};
    struct fatbin_entry entry, chosen = {0};
    if (memcmp(image, ELFMAG, SELFMAG) == 0) {
        size_t end = header->e_phoff + (size_t)header->e_phnum * header->e_phentsize;
        chosen = (struct fatbin_entry){FATBIN_CUBIN, 0, image, end, end};
    }
    for (fatbin_open(&fatbin, image, INT32_MAX); fatbin_next(&fatbin, &entry);)
        if (entry.kind == FATBIN_CUBIN && entry.architecture / 10 == GPU_ARCHITECTURE / 10)
            chosen = entry;
    *size = chosen.size;
    return chosen.payload ? fatbin_unpack(&chosen) : NULL;
}

static void load_once(CUmodule module)
{
    pthread_mutex_lock(&big_lock);
    const struct fake_observer *observer = fake_observer;
    struct cubin cubin;
    size_t size;
    unsigned char *content = module->loaded ? NULL : unpack(module->image, &size);
    if (content && cubin_open(&cubin, content, size)) {
        module->memory = allocate_memory(VIDEO_MEMORY, fake_setting("FAKE_MODULE_MIB", 2));
        fake_truth.modules += !memmem(content, size, MARKER_KERNEL, strlen(MARKER_KERNEL));
        if (observer)
            observer->loaded(content, size);
        for (struct cubin_symbol symbol = {0}; cubin_next_symbol(&cubin, &symbol);)
            if (symbol.zero_filled && (symbol.managed ? !module->is_library : symbol.size > 4096))
                take_id(stack[depth]->device, "memset32", true);
        if (cubin_summarise(&cubin).launches_from_device)
            grid_counters[stack[depth]->device]++;
    }
    module->loaded = true;
    free(content);
    pthread_mutex_unlock(&big_lock);
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *a, void **b,
                           unsigned c, CUlibraryOption *d, void **e, unsigned f)
{
    (void)a, (void)b, (void)c, (void)d, (void)e, (void)f;
    fake_enter(__func__);
    CUmodule module = calloc(1, sizeof *module);
    module->image = image;
    module->is_library = true;
    *library = (CUlibrary)module;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    fake_enter(__func__);
    Dl_info holder;
    if (getenv("FAKE_NO_MARKER_IMAGE") && dladdr(image, &holder) &&
        strstr(holder.dli_fname, "ctxtrace.so"))
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    *module = calloc(1, sizeof **module);
    (*module)->image = image;
    load_once(*module);
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module)
{
    free_memory(module->memory);
    return CUDA_SUCCESS;
}

CUresult cuLinkAddData_v2(CUlinkState state, CUjitInputType type, void *data, size_t size,
                          const char *name, unsigned count, CUjit_option *options, void **values)
{
    (void)state, (void)type, (void)data, (void)size, (void)name, (void)count, (void)options,
        (void)values;
    const struct fake_observer *observer = fake_observer;
    fake_truth.compiled += !same_text(getenv("FAKE_JIT_CACHE"), "warm");
    if (observer && observer->compiled)
        observer->compiled();
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared)
{
    (void)threads, (void)shared;
    *blocks = 1;
    load_once(function->module);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    if (same_text(name, "absent"))
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    *function = calloc(1, sizeof **function);
    **function = (struct CUfunc_st){module,
                                    strdup(name),
                                    same_text(name, "ctxtrace_marker"),
                                    same_text(name, "spin"),
                                    same_text(name, "fault"),
                                    same_text(name, "slow"),
                                    same_text(name, "deep"),
                                    same_text(name, "heap")};
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    return cuModuleGetFunction((CUfunction *)kernel, (CUmodule)library, name);
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel)
{
    *function = (CUfunction)kernel;
    load_once((*function)->module);
    return CUDA_SUCCESS;
}

CUresult cuKernelGetLibrary(CUlibrary *library, CUkernel kernel)
{
    *library = (CUlibrary)((CUfunction)kernel)->module;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction function)
{
    if (fake_setting("FAKE_VERSION", 13000) < 12030)
        return CUDA_ERROR_NOT_SUPPORTED;
    *name = function->name;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra)
{
    fake_enter(__func__);
    if (!function)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!function->module->loaded)
        load_once(function->module);
    if (stream_or_default(stream)->capturing)
        return CUDA_SUCCESS;
    if (function->needs_more_stack && atomic_exchange(&function->needs_more_stack, false))
        resize_stacks(context_of(stream), 192 + 1024);
    if (function->needs_heap && atomic_exchange(&function->needs_heap, false))
        allocate_memory(VIDEO_MEMORY, (context_of(stream)->heap_limit >> 20) + 2);
    // Every argument is looked at, so that one lost on the way through the shim shows.
    bool refused = !grid_x || !grid_y || !grid_z || block_x * block_y * block_z > 1024 || shared ||
                   extra || !arguments;
    uint64_t id = take_id(context_of(stream)->device, refused ? NULL : function->name, false);
    if (function->is_marker && arguments) {
        fake_truth.markers++;
        fake_truth.markers_on_busy_gpu += fake_truth.busy;
        if (!fake_truth.busy && arguments[0])
            *(uint64_t *)~*(uintptr_t *)arguments[0] = id;
    }
    if (fake_debugger_is_attached() && !function->is_marker)
        fake_truth.kernels_while_debugged++;
    else if (function->faults)
        fake_truth.faulted = true;
    if (!refused && !function->is_marker)
        fake_truth.application++;
    if (function->is_slow)
        usleep(1000 * fake_setting("FAKE_SLOW_LAUNCH_MS", 0));
    if (function->spins)
        keep_busy(stream);
    return refused ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuLaunchKernel_ptsz(CUfunction function, unsigned a, unsigned b, unsigned c, unsigned d,
                             unsigned e, unsigned f, unsigned shared, CUstream stream,
                             void **arguments, void **extra)
{
    return cuLaunchKernel(function, a, b, c, d, e, f, shared, stream, arguments, extra);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *c, CUfunction function, void **arguments,
                          void **extra)
{
    return cuLaunchKernel(function, c->gridDimX, c->gridDimY, c->gridDimZ, c->blockDimX,
                          c->blockDimY, c->blockDimZ, c->sharedMemBytes, c->hStream, arguments,
                          extra);
}

// Stands for a signature that a later driver brings.
static CUresult launch_of_the_future(CUfunction function)
{
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){NULL}, NULL);
}

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{
#define ROW(function)                 \
    {                                 \
#function, (void *)(function) \
    }
    static const struct {
        const char *name;
        void *function;
    } symbols[] = {
        ROW(cuGetProcAddress_v2),
        ROW(cuInit),
        ROW(cuDriverGetVersion),
        ROW(cuDevicePrimaryCtxRetain),
        ROW(cuDevicePrimaryCtxRelease_v2),
        ROW(cuDevicePrimaryCtxReset_v2),
        ROW(cuCtxCreate_v2),
        ROW(cuCtxCreate_v4),
        ROW(cuCtxDestroy_v2),
        ROW(cuCtxSetCurrent),
        ROW(cuCtxGetCurrent),
        ROW(cuCtxSynchronize),
        ROW(cuStreamCreate),
        ROW(cuStreamBeginCapture_v2),
        ROW(cuStreamEndCapture),
        ROW(cuStreamBeginRecaptureToGraph),
        ROW(cuLaunchHostFunc_v2),
        ROW(cuMemFreeAsync),
        ROW(cuMemcpyWithAttributesAsync),
        ROW(cuFutureLaunch),
        ROW(cuFutureCapture),
        ROW(cuGraphInstantiateWithFlags),
        ROW(cuGraphLaunch),
        ROW(cuMemAlloc_v2),
        ROW(cuMemGetInfo_v2),
        ROW(cuMemFree_v2),
        ROW(cuMemAllocManaged),
        ROW(cuMemCreate),
        ROW(cuMemRelease),
        ROW(cuMemHostAlloc),
        ROW(cuCtxSetLimit),
        ROW(cuModuleUnload),
        ROW(cuMemcpyDtoDAsync_v2),
        ROW(cuMemsetD8Async),
        ROW(cuMemcpyHtoDAsync_v2),
        ROW(cuLibraryLoadData),
        ROW(cuModuleLoadData),
        ROW(cuModuleGetFunction),
        ROW(cuLibraryGetKernel),
        ROW(cuLinkAddData_v2),
        ROW(cuOccupancyMaxActiveBlocksPerMultiprocessor),
        ROW(cuLaunchKernel),
        ROW(cuLaunchKernel_ptsz),
        ROW(cuLaunchKernelEx),
    };
    static const char *const suffixes[] = {"_ptsz", "_v4", "_v2", ""};
    *function = NULL;
    for (size_t i = 0; i < COUNT_OF(suffixes) && !*function; i++) {
        char symbol[128];
        snprintf(symbol, sizeof symbol, "%s%s", name, suffixes[i]);
        bool wanted = i == 0 ? flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                             : i != 1 || version >= 12050;
        for (size_t j = 0; wanted && j < COUNT_OF(symbols); j++)
            if (same_text(symbols[j].name, symbol))
                *function = symbols[j].function;
    }
    if (version < 12000 && same_text(name, "cuGetProcAddress"))
        *function = (void *)cuGetProcAddress;
    if (version < 13010 && same_text(name, "cuLaunchHostFunc"))
        *function = NULL;
    if (version >= 99000 && same_text(name, "cuLaunchKernel"))
        *function = (void *)launch_of_the_future;
    if (status)
        *status = *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags)
{
    return cuGetProcAddress_v2(name, function, version, flags, NULL);
}

// NOLINTEND(readability-non-const-parameter, readability-inconsistent-declaration-parameter-name)
