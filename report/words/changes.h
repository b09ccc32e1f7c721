// What analysis/diff found, in words: the shapes of `diff --json`, which docs/ci.md gives.
#pragma once

#include "util/json.h"

// Each takes over its argument.
json_t *worded_changes(json_t *changes);
json_t *worded_diff(json_t *diff);
