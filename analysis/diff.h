// What differs between two profiles, or two whole runs. docs/ci.md gives the shape of the results.
#pragma once

#include "util/json.h"

// The changes, the most important first; empty if there are none.
json_t *diff_profiles(const json_t *old, const json_t *new);

// Takes two baselines.
json_t *diff_baselines(const json_t *old, const json_t *new);

// Returns why this is no baseline, or NULL.
const char *check_baseline(const json_t *baseline);

#define BASELINE_KEY "ctxtrace_baseline"
#define BASELINE_FORMAT 1
