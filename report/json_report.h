// `report --json`. Each process is written as it is read, so that a job never sits in memory whole.
#pragma once

#include <stdio.h>

#include "analysis/walk.h"

// Returns the number of processes that it found.
size_t write_json_report(struct walk *walk, FILE *out);
