// The fake driver's requests for memory, with the true totals.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Gives the object's number, which is never 0.
uint32_t allocate_memory(uint32_t class, uint64_t mebibytes);
void free_memory(uint32_t object);

// Managed memory has addresses from here on.
#define FIRST_MANAGED_ADDRESS (UINT64_C(1) << 60)
