// The default report: one screen, the answer first.
#pragma once

#include "analysis/model.h"
#include "report/document.h"

void add_title(json_t *document, const struct process *process);
void add_summary(json_t *document, const struct process *process);

// Its main figures, for the page.
void add_tiles(json_t *document, const struct process *process);
