#include "cupti_tracer/background_work.h"

#include <dlfcn.h>

#include "shim/base/base.h"

DEFINE_LOCK(work_lock, RANK_BACKGROUND_WORK);
static void (*pending)(void);

static void run_pending(void)
{
    // The work needs the loader's lock, which a caller inside dlopen holds until it has finished.
    // dladdr takes that lock too, so such a caller finds the work not begun instead of deadlocking.
    dladdr(&pending, &(Dl_info){0});
    HOLD(&work_lock);
    if (pending)
        pending();
}

void begin_background_work(void (*work)(void))
{
    pending = work;
    start_own_thread(run_pending, NULL);
}

void end_background_work(void)
{
    HOLD(&work_lock);
    pending = NULL;
}

ON(forked_child)
{
    pending = NULL;
}
