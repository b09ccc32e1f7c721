// Which kernels of its own the driver launches for a memset, a copy or a zero-fill. That depends
// only on the operation's shape, alignment and kind of memory.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/records.h"

struct operation {
    enum route route;
    uint64_t to, from;
    uint64_t width, rows, layers; // the width is in bytes; 0 rows or layers mean 1
    uint64_t to_pitch, from_pitch;
    uint64_t value_bytes; // of a memset; 0 for a copy
};

struct predicted_launch {
    const char *name; // each name has one address
    struct triple grid, block;
};

// Visits the launches in the driver's order. Gives false, having visited none, if no rule covers
// the operation.
typedef void launch_visitor(const struct predicted_launch *launch, void *data);
bool predict_launches(const struct operation *operation, launch_visitor *visit, void *data);

// UNKNOWN if no rule covers it.
int64_t count_predicted_launches(const struct operation *operation);

// Whether clearing a variable as its module loads takes a launch, and that launch. A library is
// what the runtime loads, with cuLibraryLoadData; its managed variables take none.
bool zero_fill_takes_kernel(uint64_t bytes, bool managed, bool is_in_library);
struct predicted_launch predict_zero_fill(uint64_t bytes, bool managed);

// Whether the rules were held against the Debugger API there. `release` is as in "580.178.04".
bool rules_were_confirmed_on(const char *release, int architecture);
