#pragma once
// Where start-up's time went.

#include "analysis/startup/account.h"
#include "report/document.h"

// Not NULL, nor a short run that was not given --ready.
bool is_worth_explaining(const struct account *account);

// The default report's part, if it is worth explaining.
void add_startup(json_t *document, const struct account *account);

// The tree of --time.
void add_time_tree(json_t *document, const struct account *account);
