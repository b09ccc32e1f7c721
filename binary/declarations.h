// Where a kernel or device variable is declared. nvcc gives each a host twin, and with -g the twin
// has debug information.
#pragma once

#include "binary/binary.h"

#define WRAPPER_NAME "__fatDeviceText"

// `image` is the address of the module's wrapper. NULL if no declaration is found.
json_t *find_declaration(struct binary *binary, uint64_t image, const char *symbol);

// The .cu file that a module, or a unit of debug information, was compiled from; or NULL.
const char *source_of_image(struct binary *binary, uint64_t image);
const char *source_of_unit(Dwarf_Die *unit);
