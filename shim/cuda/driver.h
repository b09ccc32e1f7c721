// The driver functions that the shim calls for itself.
#pragma once

#include <cuda.h>
#include <stdbool.h>

// Each with its exported symbol, which stays put when cuda.h moves a name to a newer version.
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(version, cuDriverGetVersion, (int *))                                                        \
    X(error_name, cuGetErrorName, (CUresult, const char **))                                       \
    X(loading_mode, cuModuleGetLoadingMode, (CUmoduleLoadingMode *))                               \
    X(device_name, cuDeviceGetName, (char *, int, CUdevice))                                       \
    X(device_uuid, cuDeviceGetUuid_v2, (CUuuid *, CUdevice))                                       \
    X(device_attribute, cuDeviceGetAttribute, (int *, CUdevice_attribute, CUdevice))               \
    X(limit, cuCtxGetLimit, (size_t *, CUlimit))                                                   \
    X(function_attribute, cuFuncGetAttribute, (int *, CUfunction_attribute, CUfunction))           \
    X(kernel_attribute, cuKernelGetAttribute, (int *, CUfunction_attribute, CUkernel, CUdevice))   \
    X(pointer_attributes, cuPointerGetAttributes,                                                  \
      (unsigned, CUpointer_attribute *, void **, CUdeviceptr))                                     \
    X(memory_info, cuMemGetInfo_v2, (size_t *, size_t *))                                          \
    X(primary_state, cuDevicePrimaryCtxGetState, (CUdevice, unsigned *, int *))                    \
    X(current_context, cuCtxGetCurrent, (CUcontext *))                                             \
    X(current_device, cuCtxGetDevice, (CUdevice *))                                                \
    X(push_context, cuCtxPushCurrent_v2, (CUcontext))                                              \
    X(pop_context, cuCtxPopCurrent_v2, (CUcontext *))                                              \
    X(stream_context, cuStreamGetCtx, (CUstream, CUcontext *))                                     \
    X(query_stream, cuStreamQuery, (CUstream))                                                     \
    X(create_event, cuEventCreate, (CUevent *, unsigned))                                          \
    X(record_context, cuCtxRecordEvent, (CUcontext, CUevent))                                      \
    X(query_event, cuEventQuery, (CUevent))                                                        \
    X(destroy_event, cuEventDestroy_v2, (CUevent))                                                 \
    X(is_capturing, cuStreamIsCapturing, (CUstream, CUstreamCaptureStatus *))                      \
    X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *))           \
    X(allocate_pinned, cuMemHostAlloc, (void **, size_t, unsigned))                                \
    X(pin, cuMemHostRegister_v2, (void *, size_t, unsigned))                                       \
    X(pinned_address, cuMemHostGetDevicePointer_v2, (CUdeviceptr *, void *, unsigned))             \
    X(load_module, cuModuleLoadData, (CUmodule *, const void *))                                   \
    X(module_function, cuModuleGetFunction, (CUfunction *, CUmodule, const char *))                \
    X(function_name, cuFuncGetName, (const char **, CUfunction))                                   \
    X(kernel_name, cuKernelGetName, (const char **, CUkernel))                                     \
    X(kernel_function, cuKernelGetFunction, (CUfunction *, CUkernel))                              \
    X(kernel_library, cuKernelGetLibrary, (CUlibrary *, CUkernel))                                 \
    X(launch, cuLaunchKernel,                                                                      \
      (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, \
       void **, void **))

// A function that this driver lacks returns CUDA_ERROR_NOT_SUPPORTED.
extern struct driver {
#define X(member, symbol, parameters) CUresult(*member) parameters; // NOLINT(*macro-parentheses)
    DRIVER_FUNCTIONS(X)
#undef X
} driver;

// cuInit was looked up with the first cuGetProcAddress, as only CUDA 11's runtime does.
extern _Atomic bool driver_found_as_by_cuda_11;

// Finds them in the libcuda that is loaded, or failing that in the object that holds `function`.
void driver_bind(const void *function);
void *driver_symbol(const char *name);
const char *driver_path(void);

// Keeps libcuda loaded, because the shim calls it again at exit.
void driver_pin(void);

// Makes `context` current, and this thread's calls harmless to other threads' stream captures.
struct context_visit {
    bool entered;
    CUstreamCaptureMode capture_mode;
};
struct context_visit enter_context(CUcontext context);
void leave_context(struct context_visit *visit);
#define IN_CONTEXT(context) \
    struct context_visit visit AT_SCOPE_END(leave_context) = enter_context(context)
