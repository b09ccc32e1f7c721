#pragma once
// Reads the sampler's files.

#include "analysis/startup/tree.h"

// Of a larger job, the first ranks must stand for all.
enum { MOST_SAMPLE_FILES = 64 };

// NULL if there are no samples. Nothing after `until` is read, unless that is UNKNOWN.
struct tree *load_tree(const text_list *files, struct resolver *resolver, int64_t until);
