// Pieces that several reports show.
#pragma once

#include "analysis/model.h"
#include "report/document.h"

void add_kernel(json_t *document, const struct process *process, const struct kernel *kernel);

// `frames` and `finding` are in the shapes of findings_json.h. A terminal shows `most` frames.
void add_stack(json_t *document, const json_t *frames, size_t most);

// `holders` names the members of a job that have it, or is NULL.
void add_finding(json_t *document, const json_t *finding, const char *holders);

// A row of amount, percentage and label, with a bar on the page. Returns the row.
json_t *add_share(json_t *table, const char *amount, int64_t part, int64_t total,
                  const char *label);

// A line for each cause of internal launches. `option` shows those past `most`.
void add_causes(json_t *document, const struct process *process, size_t most, const char *option);
