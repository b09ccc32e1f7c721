// A run's profiles, small enough to commit. docs/trace-format.md gives the shape.
#pragma once

#include "analysis/job.h"

json_t *make_baseline(const struct job *job);

// Brings one from any release to today's format. Returns why it is no baseline, or NULL.
const char *accept_baseline(json_t *baseline);
