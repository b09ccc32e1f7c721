#include "util/units.h"

#include "util/pool.h"

static const char *scaled(double value, const char *unit)
{
    double tenths = value * 10 - 10 * (double)(int64_t)value;
    return format("%.*f %s", value < 9.95 && tenths >= 0.5 && tenths < 9.5, value, unit);
}

const char *duration_text(int64_t nanoseconds)
{
    double time = (double)nanoseconds;
    return nanoseconds < 0 ? "unknown"
           : time < 1e5    ? scaled(time / 1e3, "µs")
           : time < 1e9    ? scaled(time / 1e6, "ms")
                           : scaled(time / 1e9, "s");
}

const char *size_text(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    return bytes < 0 ? "unknown" : scaled(size, units[unit]);
}

const char *count_text(int64_t count)
{
    return count < 0 ? "unknown" : format("%ld", count);
}
