// A process's timeline, for the page.
#pragma once

#include "analysis/model.h"
#include "report/document.h"

void add_timeline(json_t *document, const struct process *process);
