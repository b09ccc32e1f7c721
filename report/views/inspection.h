// The report of `ctxtrace inspect`.
#pragma once

#include "analysis/model.h"

// Each table has at most `most_rows`.
void add_inspection(json_t *document, const struct process *process, size_t most_rows);
