// Pieces that several reports show.
#pragma once

#include "analysis/model.h"
#include "report/document.h"

void add_kernel(json_t *document, const struct process *process, const struct kernel *kernel);

// `frames` and `finding` are in the shapes of findings_json.h. A terminal shows `most` frames.
void add_stack(json_t *document, const json_t *frames, size_t most);

// `holders` names the members of a job that have it, or is NULL.
void add_finding(json_t *document, const json_t *finding, const char *holders);
