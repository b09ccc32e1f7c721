// The --launches, --modules, --headers and --libraries views.
#pragma once

#include "analysis/model.h"
#include "report/document.h"

void add_launches(json_t *document, const struct process *process);
void add_modules(json_t *document, const struct process *process);
void add_headers(json_t *document, const struct process *process);
void add_libraries(json_t *document, const struct process *process);
