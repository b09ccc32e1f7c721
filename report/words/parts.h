// The parts of profiles, and the modules and libraries that they name, in words.
#pragma once

#include "analysis/parts.h"

const char *part_text(struct part part);

// "app.cu", or "the module with add". `image` may be NULL.
const char *image_name(const struct image *image);

// "needed by libx.so", "dlopen in app" or "LD_PRELOAD"; NULL if it is not known.
const char *how_loaded(const struct process *process, const struct library *library);

const char *evidence_text(enum header_evidence evidence);
