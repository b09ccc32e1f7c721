// The pages of `report --html` and `diff --html`: the terminal's views, with pictures.
#pragma once

#include <stdio.h>

#include "analysis/walk.h"

// Returns the number of processes that it found.
size_t write_report_page(struct walk *walk, FILE *out);

// Takes what report/words/changes.h gives.
void write_diff_page(const json_t *diff, FILE *out);
