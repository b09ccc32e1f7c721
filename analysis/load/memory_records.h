// Reads who holds memory, and how that changes.
#pragma once

#include "analysis/load/loading.h"
#include "common/records.h"

// Gives false for a record of another kind.
bool load_memory_record(struct loading *loading, const struct record *record);

void finish_memory_records(struct process *process);
