#include "shim/base/clock.h"

#include <stdatomic.h>

uint64_t now(void)
{
    static _Atomic uint64_t origin;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    uint64_t nanoseconds = SECONDS(time.tv_sec) + time.tv_nsec;
    if (!origin)
        atomic_compare_exchange_strong(&origin, &(uint64_t){0}, nanoseconds - 1);
    return nanoseconds > origin ? nanoseconds - origin : 1;
}

struct timespec deadline_after(uint64_t nanoseconds)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    nanoseconds += time.tv_nsec;
    return (struct timespec){time.tv_sec + (time_t)(nanoseconds / SECONDS(1)),
                             (long)(nanoseconds % SECONDS(1))};
}
