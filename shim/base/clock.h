#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECONDS(count) ((count)*UINT64_C(1000000))
#define SECONDS(count) ((count)*UINT64_C(1000000000))

// Nanoseconds since the shim first ran in this process. Never 0, so that 0 can mean "not yet".
uint64_t now(void);

// For the pthread functions that wait until a time of day.
struct timespec deadline_after(uint64_t nanoseconds);
