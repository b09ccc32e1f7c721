// How far a process got with the driver.
#pragma once

#include "analysis/model.h"

// `ctxtrace check` puts this folder on LD_LIBRARY_PATH where there is no driver.
#define STAND_IN_FOLDER "ctxtrace/stand-in"

bool uses_stand_in(const struct process *process);
bool uses_stub(const struct process *process);
bool has_initialised_nvml(const struct process *process);
bool has_initialised_cuda(const struct process *process);

// Loading a driver that works, as `import torch` may, is not yet using it.
bool tried_to_use_cuda(const struct process *process);

// The runtime was called, and gave up before cuInit. Gives that call, or NULL.
const struct call *runtime_gave_up(const struct process *process);

// "libcuda is /x/libcuda.so.580 (dlopen in app, found through LD_LIBRARY_PATH)"
const char *driver_origin_text(const struct process *process);
