// Chrome's trace event format, which Perfetto opens: a process for each rank, a thread for each
// lane.
#pragma once

#include <stdio.h>

#include "analysis/walk.h"

// Returns the number of processes that it found.
size_t write_perfetto(struct walk *walk, FILE *out);
