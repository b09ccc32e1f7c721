// A page is the files under page/ and one document, which their script draws.
#pragma once

#include <stdio.h>

#include "util/json.h"

// Takes over both. `choices` is NULL, or further documents, each as {label, document}, of which the
// page shows one at a time.
void write_page(const char *title, json_t *document, json_t *choices, FILE *out);
