// Serialises the shim's use of markers and of its source of evidence.
#pragma once

#include "shim/base/base.h"

// Fails once the last count has been taken.
bool begin_maintenance(uint64_t patience);
void end_maintenance(void);
