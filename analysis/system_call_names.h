// Words for the driver's requests to its kernel module. One that is not listed keeps its number.
#pragma once

#include <stdint.h>

const char *system_call_name(int64_t request, int64_t class);
