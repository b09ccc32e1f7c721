#include "cupti_tracer/head_start.h"

#include <dlfcn.h>

#include "shim/shim.h"
#include "shim/watcher.h"

static pthread_mutex_t work_lock = PTHREAD_MUTEX_INITIALIZER;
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

void head_start_begin(void (*work)(void))
{
    pending = work;
    start_thread(run_pending);
}

void head_start_end(void)
{
    HOLD(&work_lock);
    pending = NULL;
}

void head_start_reset_in_child(void)
{
    pthread_mutex_init(&work_lock, NULL);
    pending = NULL;
}
