// Tells the failed calls that cost the program something from the others.
#pragma once

#include "analysis/model.h"

// Fills in `failures` and `probes`.
void list_failures(struct process *process);
