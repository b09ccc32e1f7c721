// Ties each module that the driver loaded to the library and source file that it came from.
#pragma once

#include "analysis/coverage.h"

void tie_modules_to_images(struct process *process);

// Gives the module the content of an image that has been summarised, and returns it.
struct module *module_from_image(struct module *module, struct image *image);

// The image behind the handle that `call` used, or NULL. `call` may be NULL.
struct image *image_by_handle(const struct process *process, const struct call *call);

// Device code that was linked in but never reached a context, under lazy loading.
struct unloaded_code {
    LIST(struct image) images;
    int64_t launches;      // inferred: what loading them would cost
    text_list uninspected; // libraries with too much code to look through
};
struct unloaded_code find_unloaded_code(const struct process *process);

struct figure module_count(const struct process *process);

// The modules that the driver compiled or took from its cache.
struct figure jit_count(const struct process *process);
int64_t jits_of(const struct process *process, enum jit_operation operation);

// In load calls, JIT included, and in lazy loading.
int64_t module_time(const struct process *process);
int64_t jit_time(const struct process *process);
