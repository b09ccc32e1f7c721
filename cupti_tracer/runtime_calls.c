#include "cupti_tracer/runtime_calls.h"

#include "shim/base/config.h"
#include "shim/cuda/call_records.h"

// The runtime's own structures name their members alike.
#define GEOMETRY_OF(launch, shared_bytes)                                               \
    ((CUlaunchConfig){(launch)->gridDim.x, (launch)->gridDim.y, (launch)->gridDim.z,    \
                      (launch)->blockDim.x, (launch)->blockDim.y, (launch)->blockDim.z, \
                      (launch)->shared_bytes})

static bool read_geometry(CUpti_CallbackId id, const void *parameters, CUlaunchConfig *geometry)
{
    const cudaLaunchKernel_v7000_params *plain = parameters;
    const cudaLaunchKernelExC_v11060_params *extended = parameters;
    switch (id) {
    case CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000:
    case CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_ptsz_v7000:
    case CUPTI_RUNTIME_TRACE_CBID_cudaLaunchCooperativeKernel_v9000:
    case CUPTI_RUNTIME_TRACE_CBID_cudaLaunchCooperativeKernel_ptsz_v9000:
        *geometry = GEOMETRY_OF(plain, sharedMem);
        return true;
    case CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_v11060:
    case CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_ptsz_v11060:
        if (extended->config)
            *geometry = GEOMETRY_OF(extended->config, dynamicSmemBytes);
        return extended->config;
    default:
        return false;
    }
}

// The others return something else, or only repeat an earlier call's error.
static bool returns_own_error(const char *name)
{
    return !starts_with(name, "cudaGetError") && !ends_with(name, "LastError") &&
           !starts_with(name, "cudaCreateChannelDesc") && !starts_with(name, "__");
}

void on_runtime_call(CUpti_CallbackId id, const CUpti_CallbackData *data)
{
    if (data->callbackSite == CUPTI_API_ENTER) {
        self.reported_api = data->functionName;
        self.launch_reached_driver = false;
        return;
    }
    self.reported_api = NULL;
    if (!data->functionReturnValue || !returns_own_error(data->functionName))
        return;
    int result = *(const int *)data->functionReturnValue;
    if (!is_failure(result))
        return;
    self.runtime_failure_seen = true;
    struct refused_launch launch;
    bool refused = !self.launch_reached_driver &&
                   read_geometry(id, data->functionParams, &launch.geometry) && window_is_open() &&
                   window_operations++ < config()->window.operations;
    launch.kernel = refused ? data->symbolName : NULL;
    record_runtime_failure(data->functionName, result, refused ? &launch : NULL);
}
