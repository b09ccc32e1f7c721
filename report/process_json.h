// One process in `report --json`.
#pragma once

#include "analysis/model.h"

// Without `internal_launches`, which may be too many to hold at once.
json_t *process_json(const struct process *process);
json_t *internal_launch_json(const struct internal_launch *launch);
json_t *image_json(const struct image *image);
