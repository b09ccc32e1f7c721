// Launch counts: in all, for each context and for each kernel.
#pragma once

#include "analysis/coverage.h"

void total_launches(struct process *process);

struct figure internal_launches(const struct process *process);
struct figure application_launches(const struct process *process);

// Whether anything was allocated, loaded or run on the context's GPU while it lived.
bool was_used(const struct process *process, const struct context *context);

// Work after the window is known only by its GPU, so it may date from another context's time there.
bool may_hide_unused_context(const struct process *process);
