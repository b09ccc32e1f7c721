// Who holds the process's memory.
#pragma once

#include "analysis/model.h"

// For the default report: the total and the largest owners.
void add_memory_summary(json_t *document, const struct process *process);

// The --memory view.
void add_memory(json_t *document, const struct process *process);

// For the page: GPU memory over time, by owner.
void add_memory_picture(json_t *document, const struct process *process);
