// The --ledger view.
#pragma once

#include "analysis/model.h"
#include "report/document.h"

void add_ledgers(json_t *document, const struct process *process);
