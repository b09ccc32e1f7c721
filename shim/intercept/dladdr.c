// Programs find their toolkit by asking dladdr about one of its functions. What they hold may be a
// wrapper, so the question is put for the function behind it.
#include <dlfcn.h>

#include "shim/base/objects.h"
#include "shim/intercept/lookup.h"

static const void *unwrap(const void *address, const void *caller)
{
    if (!is_in_shim(address) || self.own)
        return address;
    KEEP_ERRNO;
    Dl_info own;
    const void *target = function_behind(address, caller);
    if (!target && NEXT(dladdr)(address, &own) && own.dli_saddr == address &&
        !starts_with(own.dli_sname, "dl")) // Nsight Compute crashes otherwise: see look_past_shim
        target = next_definition(own.dli_sname, NULL);
    return target ?: address;
}

EXPORT int dladdr(const void *address, Dl_info *info)
{
    return NEXT(dladdr)(unwrap(address, __builtin_return_address(0)), info);
}

EXPORT int dladdr1(const void *address, Dl_info *info, void **extra, int flags)
{
    return NEXT(dladdr1)(unwrap(address, __builtin_return_address(0)), info, extra, flags);
}
