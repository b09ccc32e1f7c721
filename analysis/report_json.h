// The parts of `report --json`.
#pragma once

#include "analysis/job.h"

json_t *process_json(struct process *process);
json_t *job_json(const struct job *job);
json_t *finding_json(const struct process *process, const struct finding *finding);
json_t *stack_json(const struct process *process, struct stack *stack);
