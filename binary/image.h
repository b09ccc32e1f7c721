// Describes one module's image: a fatbin or a bare cubin.
#pragma once

#include "util/json.h"

// Its targets and cubin sizes, or NULL if it is no image. With `with_symbols`, also the kernels and
// variables of the code that a GPU of `architecture` would get.
json_t *describe_image(const void *data, size_t available, int architecture, bool with_symbols);
