// Reads a memset's or copy's arguments into the form that the rules for internal kernels take.
#pragma once

#include "common/internal_kernels.h"
#include "shim/cuda/call.h"

// The call has succeeded, and was not captured.
struct operation read_operation(const struct call *call);

// Until the program has managed memory, a call's name says where its pointers lead.
extern _Atomic bool has_managed_memory;
