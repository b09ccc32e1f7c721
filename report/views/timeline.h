// A process's timeline, for the page.
#pragma once

#include "analysis/model.h"
#include "analysis/startup/account.h"
#include "report/document.h"

void add_timeline(json_t *document, const struct process *process);

// A flame graph, and one timeline for the whole tree.
void add_startup_pictures(json_t *document, const struct account *account);
