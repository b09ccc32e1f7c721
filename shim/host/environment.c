// Records the program's changes to CUDA variables, which the driver reads once, in cuInit.
#include <stdlib.h>

#include "shim/base/objects.h"
#include "shim/host/loader.h"
#include "shim/output/coverage.h"
#include "shim/output/process_record.h"
#include "shim/output/trace.h"

// `value` is NULL for a removal.
static void note_change(const char *name, size_t length, const char *value)
{
    static _Atomic unsigned changes;
    char terminated[48];
    if (self.own || self.locks || shim_is_off || length >= sizeof terminated ||
        !(starts_with(name, "CUDA_") || starts_with(name, "NVIDIA_")))
        return;
    KEEP_ERRNO;
    *(char *)mempcpy(terminated, name, length) = '\0';
    if (!is_recorded_variable(terminated) || same_text(getenv(terminated), value) ||
        !within_budget(&changes, 256, EVIDENCE(VARIABLES)))
        return;
    struct stack stack = record_stack();
    WRITE_RECORD(setenv, now(), AT_ONCE | INHERITED, .name = terminated, .value = value,
                 WITH_STACK(stack));
}

// glibc promises that these arguments are not NULL, yet answers NULL with EINVAL.
static const char *unpromised(const char *text)
{
    const char *volatile kept = text;
    return kept;
}

EXPORT int setenv(const char *name, const char *value, int overwrite)
{
    if (unpromised(name) && (overwrite || !getenv(name)))
        note_change(name, strlen(name), value);
    return NEXT(setenv)(name, value, overwrite);
}

EXPORT int unsetenv(const char *name)
{
    if (unpromised(name))
        note_change(name, strlen(name), NULL);
    return NEXT(unsetenv)(name);
}

EXPORT int putenv(char *entry)
{
    size_t length = strcspn(entry, "=");
    note_change(entry, length, entry[length] ? entry + length + 1 : NULL);
    return NEXT(putenv)(entry);
}
