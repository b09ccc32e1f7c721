#pragma once
// The account of start-up's time, as `report --json` has it. Each takes NULL.

#include "analysis/startup/account.h"
#include "util/json.h"

json_t *startup_json(const struct account *account);
json_t *startup_findings_json(const struct account *account);

// Innermost first.
json_t *sampled_stack_json(const struct place *place);
