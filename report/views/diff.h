// The report of `diff`. Both take what report/words/changes.h gives.
#pragma once

#include "report/document.h"

void add_diff(json_t *document, const json_t *diff);

// Under a line of their own, with at most `most` lines for the parts of each.
void add_changes(json_t *document, const json_t *changes, size_t most);
