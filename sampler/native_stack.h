// Unwinds the stack of a thread in another process.
#pragma once

#include "sampler/mappings.h"
#include "sampler/perf.h"

struct unwinder;

// Returns the innermost frame's id under `caller`. `unwinder` is made on first use.
int64_t sample_native_stack(struct unwinder **unwinder, struct mappings *mappings,
                            const struct registers *registers, int64_t caller);

void free_unwinder(struct unwinder *unwinder);
