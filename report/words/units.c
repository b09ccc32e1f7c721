#include "report/words/units.h"

static const char *scaled(double value, const char *unit)
{
    double tenths = value * 10 - 10 * (double)(int64_t)value;
    return format("%.*f %s", value < 9.95 && tenths >= 0.5 && tenths < 9.5, value, unit);
}

const char *duration_text(int64_t nanoseconds)
{
    double time = (double)nanoseconds;
    if (nanoseconds < 0)
        return "unknown";
    if (time < 1e5)
        return scaled(time / 1e3, "µs");
    return time < 1e9 ? scaled(time / 1e6, "ms") : scaled(time / 1e9, "s");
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

const char *plural(int64_t count, const char *one, const char *many)
{
    return format("%ld %s", count, count == 1 ? one : many);
}

const char *join_some(const text_list *list, size_t most)
{
    const char *joined = NULL;
    for (size_t i = 0; i < list->count && i < most; i++)
        joined = join(joined, ", ", list->items[i]);
    return list->count > most ? format("%s and %zu more", joined, list->count - most) : joined;
}

const char *reason_text(struct reason reason)
{
    size_t size = 256 + strlen(reason.detail ?: "");
    return reason.id ? put_into_words(reason, pool_alloc(size), size) : NULL;
}

const char *figure_text(struct figure figure, const char *(*amount_text)(int64_t))
{
    return join(figure.certainty == AT_LEAST ? "at least" : NULL, " ", amount_text(figure.value));
}

const char *counted_figure(struct figure figure, const char *one, const char *many)
{
    if (figure.certainty == NOT_KNOWN)
        return format("an unknown number of %s", many);
    return format("%s %s", figure_text(figure, count_text), figure.value == 1 ? one : many);
}
