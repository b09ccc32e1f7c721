// What differs between two profiles, or two whole runs, as numbers and ids.
#pragma once

#include "util/json.h"

// The changes, the most important first; empty if there are none. Each has a `topic`, an `old` and
// a `new` value, and its `parts`.
json_t *diff_profiles(const json_t *old, const json_t *new);

// Takes two baselines.
json_t *diff_baselines(const json_t *old, const json_t *new);
