// Describes one module's image: a fatbin or a bare cubin.
#pragma once

#include "util/json.h"

enum image_detail {
    IMAGE_LISTING, // its targets and their sizes, for which nothing is unpacked
    IMAGE_SUMMARY, // and the totals of the code that the GPU would get, with its large symbols
    IMAGE_SYMBOLS, // and all of that code's kernels and variables
};

// From these sizes on, a summary lists a variable, or a kernel for its stack frame.
enum { LARGE_VARIABLE = 1024, LARGE_STACK_FRAME = 4096 };

// NULL if it is no image. With an `architecture` of 0, the GPU is the newest that it has code for.
json_t *describe_image(const void *data, size_t available, int architecture,
                       enum image_detail detail);
