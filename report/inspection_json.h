// `inspect --json`: the keys of a process that apply, and the sizes of its code.
#pragma once

#include "analysis/model.h"

json_t *inspection_json(const struct process *process);
