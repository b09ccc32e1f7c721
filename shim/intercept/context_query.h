// A light wrapper for cuCtxGetCurrent, which many runtime calls begin with.
#pragma once

#include "shim/cuda/call_table.h"

void *watch_context_queries(const struct entry_point *entry, void *target);
void *context_query_behind(const void *wrapper); // NULL for any other address
