// Device variables and kernels of which a program has several copies.
#pragma once

#include "binary/program.h"

struct duplicate {
    const struct device_symbol *symbol; // the first copy
    const struct image *image;          // which has it
    int64_t copies;
};

typedef LIST(struct duplicate) duplicate_list;

// What all copies but one take.
int64_t spare_bytes(const struct duplicate *duplicate);

// Within each library, the most spare bytes first. Small variables are left out, since the compiler
// gives unrelated ones the same names.
duplicate_list duplicated_variables(const struct library *library);
duplicate_list duplicated_kernels(const struct library *library);

void sort_duplicates(duplicate_list *duplicates);
