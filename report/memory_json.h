// The `memory` of a process in `report --json`.
#pragma once

#include "analysis/model.h"

json_t *memory_json(const struct process *process);
