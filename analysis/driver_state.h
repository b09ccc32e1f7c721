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

// "580.178.04", from the driver's file name; or NULL.
const char *driver_release(const struct process *process);

// "13.0", the CUDA version that it supports; or NULL.
const char *cuda_release(const struct process *process);

// How the loader came upon the driver.
enum driver_search { BY_OTHER_SEARCH, BY_LIBRARY_PATH, BY_RUN_PATH };
enum driver_search driver_search(const struct process *process, const struct library *driver);
