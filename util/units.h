// Quantities as people read them. UNKNOWN gives "unknown".
#pragma once

#include <stdint.h>

const char *duration_text(int64_t nanoseconds);
const char *size_text(int64_t bytes);
const char *count_text(int64_t count);
