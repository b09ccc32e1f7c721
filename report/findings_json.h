// Findings and stacks with their words, as `report --json` and every other report take them.
#pragma once

#include "findings/finding.h"

json_t *frame_json(const struct frame *frame);
json_t *stack_json(const struct stack *stack);

// `process` may be NULL for a finding about a job.
json_t *finding_json(const struct process *process, const struct finding *finding, int64_t pid,
                     int64_t rank);

// Each message once, and only the first few of a kind.
json_t *findings_json(const struct process *process, const finding_list *findings);

// "exact", "at least" or "unknown"
json_t *certainty_json(struct figure figure);
