// Ties each module that the driver loaded to the library and source file that it came from.
#pragma once

#include "analysis/model.h"

void tie_modules_to_images(struct process *process);

// The image behind the handle that `call` used, or NULL. `call` may be NULL.
struct image *image_by_handle(const struct process *process, const struct call *call);

// The same from one build to the next: the source file, else the first symbol, else the library.
const char *image_name(const struct image *image);
const char *module_name(const struct module *module);

// Device code that was linked in but never reached a context, under lazy loading.
struct unloaded_code {
    LIST(struct image) images;
    int64_t launches;      // inferred: what loading them would cost
    text_list uninspected; // libraries with too much code to look through
};
struct unloaded_code find_unloaded_code(const struct process *process);

bool takes_zero_fill_kernel(const struct device_symbol *variable);
int64_t zero_fill_count(const struct image *image);
int gpu_architecture(const struct process *process);
const char *gencode_advice(const struct process *process);

// The number of modules that the driver compiled, or took from its cache; UNKNOWN without CUPTI.
int64_t jit_count(const struct process *process, const char *operation);
// In load calls, JIT included, and in lazy loading.
int64_t module_time(const struct process *process);
int64_t jit_time(const struct process *process);
