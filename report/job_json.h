// The "job" part of `report --json`.
#pragma once

#include "analysis/job.h"

json_t *job_json(const struct job *job);
