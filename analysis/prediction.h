// What a process would do under eager loading, told from its files alone.
#pragma once

#include "analysis/model.h"
#include "binary/gathering.h"

// It has libraries, modules, JIT compilations and internal launches, and no calls or times. Returns
// NULL and sets `problem` if a file cannot be read.
struct process *predict_process(struct program program, const text_list *paths,
                                const struct gathering_options *options, const char **problem);

// Whether the runtime would hand the image to the driver, and the GPU could not run its kernels.
bool lacks_code_for_gpu(const struct program *program, const struct image *image);
