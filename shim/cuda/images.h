// Where the device code that a call loads or uses came from.
#pragma once

#include "common/cubin.h"
#include "shim/cuda/call.h"

// The CUlibrary of the kernel that the call uses, or 0.
uintptr_t library_of_kernel(const struct call *call);
void describe_code_origin(const struct call *call, struct call_record *record);

// The driver has loaded a cubin into a context, inside `call` unless that is NULL. describe_module
// gives the other two arguments.
void record_module(struct call *call, struct module_description module, const char *zero_fills,
                   size_t length);
