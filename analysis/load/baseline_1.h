// Brings a format 1 baseline up to date, in place. That format named everything in words.
#pragma once

#include "util/json.h"

void migrate_baseline(json_t *baseline);
