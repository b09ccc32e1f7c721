// Launches and their causes, in words.
#pragma once

#include "analysis/model.h"

const char *kernel_text(const struct kernel *kernel); // its short name

// "<<<(1,1,1),(32,1,1)>>>", or "" if unknown.
const char *geometry_text(struct triple grid, struct triple block);
const char *outcome_text(const struct process *process, const struct launch_group *group);

// "memset32<<<(1,1,1),(512,1,1)>>>"; NULL if it has no name.
const char *internal_name(const struct internal_launch *launch);

// " (inferred)" for its cause, " (name and cause inferred)", or "".
const char *inference_mark(const struct internal_launch *launch);

// "zero-fill of `scratch` (12 KiB), declared at scratch.hpp:3"
const char *cause_text(const struct internal_launch *launch);
const char *zero_fill_text(const struct device_symbol *variable);
const char *transfer_text(enum transfer transfer); // NULL for none

// The observed call, or "first … last" for several.
const char *during_text(const struct gap *gap);

// "step (app.cu:5)"
const char *declared_kernel_text(const struct device_symbol *kernel);
