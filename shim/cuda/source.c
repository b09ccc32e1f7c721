#include "shim/cuda/source.h"

const struct source no_source;
const struct source *_Atomic active_source = &no_source;
_Atomic bool source_sees_modules;

bool deliver_if_safe(bool all, bool (*gpu_is_idle)(void))
{
    const struct source *source = active_source;
    if (source->delivery_may_wait && source->delivery_may_wait() && !gpu_is_idle())
        return false;
    TELL_SOURCE(deliver, all);
    return true;
}

ON(forked_child)
{
    active_source = &no_source;
    source_sees_modules = false;
}
