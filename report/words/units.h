// Quantities as people read them. UNKNOWN gives "unknown".
#pragma once

#include "analysis/coverage.h"

const char *duration_text(int64_t nanoseconds);
const char *size_text(int64_t bytes);
const char *count_text(int64_t count);

// "1 launch", "2 launches"
const char *plural(int64_t count, const char *one, const char *many);

// "a, b, c and 4 more"
const char *join_some(const text_list *list, size_t most);

const char *reason_text(struct reason reason); // NULL for REASON_NONE

// "9", "at least 9" or "unknown", with `amount_text` for the number.
const char *figure_text(struct figure figure, const char *(*amount_text)(int64_t));

// "9 launches", "at least 1 launch" or "an unknown number of launches"
const char *counted_figure(struct figure figure, const char *one, const char *many);
