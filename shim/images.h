// Where the device code that a call loads or uses came from.
#pragma once

#include "shim/call.h"
#include "trace/cubin.h"

struct code_origin {
    const void *handle; // the module or library
    uint64_t saved_as;  // the hash under which an image made at run time was saved, or 0
};

struct code_origin find_code_origin(const struct call *call);
void put_code_origin(struct buffer *out, const struct call *call, const struct code_origin *origin);

// The driver has loaded a cubin into a context, inside this thread's current call if it has one.
struct cubin_summary record_module(const void *cubin, size_t size);

// The same, from the observer, which has already described the cubin.
void record_observed_module(struct call *call, const char *members, bool launches_from_device);
