// Device variables and kernels of which a program has several copies.
#pragma once

#include "binary/program.h"

struct duplicate {
    const struct device_symbol *symbol; // the first copy
    const struct image *image;          // which has it
    int64_t copies;
    bool is_kernel;
};

typedef LIST(struct duplicate) duplicate_list;

// What all copies but one take.
int64_t spare_bytes(const struct duplicate *duplicate);

// Copies count within one library, or among all objects. The most spare bytes come first. Small
// variables are left out, since the compiler gives unrelated ones the same names.
duplicate_list find_duplicates(const struct program *program, bool with_kernels);

// The same for libraries in which copies count together.
const void *group_of_library(const struct library *library);
