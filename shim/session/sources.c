#include "shim/session/sources.h"

#include <stdlib.h>

#include "cupti_tracer/tracer.h"
#include "observer/attachment.h"
#include "shim/base/objects.h"
#include "shim/count/maintenance.h"
#include "shim/count/marker.h"
#include "shim/cuda/driver.h"
#include "shim/session/watcher.h"
#include "shim/session/window.h"

static const struct source *const by_preference[] = {&observer_source, &cupti_source};
static _Atomic bool program_wants_cupti;

static bool other_tool_is_attached(void)
{
    const char *library = getenv("CUDA_INJECTION64_PATH");
    const uint32_t *debugger = driver_symbol("cudbgIpcFlag");
    // Nsight Compute comes in through a preload of its own, and sets this for it.
    return (library && *library) || (debugger && *debugger && active_source != &observer_source) ||
           getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR") ||
           object_named("libcuda-injection", &(struct object){0});
}

static struct reason obstacle(void)
{
    if (other_tool_is_attached())
        return BECAUSE(OTHER_TOOL);
    return program_wants_cupti ? BECAUSE(PROGRAM_USES_CUPTI) : BECAUSE(NONE);
}

void before_driver_start(const struct call *init)
{
    window_note_start();
    driver_bind(init->target);
    if (!begin_maintenance(SECONDS(5)))
        return;
    for (size_t i = 0; i < COUNT_OF(by_preference); i++)
        if (active_source == &no_source && by_preference[i]->prepare(obstacle()))
            active_source = by_preference[i];
    end_maintenance();
}

void after_driver_start(const struct call *init)
{
    if (!begin_maintenance(SECONDS(5)))
        return;
    if (init->result != CUDA_SUCCESS) {
        TELL_SOURCE(abandon);
    } else if (!driver_has_started) {
        OWN_WORK;
        driver_pin();
        TELL_SOURCE(start, obstacle());
        if (other_tool_is_attached())
            markers_stop(BECAUSE(OTHER_TOOL));
        driver_has_started = true;
        // Registered after the driver's own handler, so it runs just before the driver shuts down:
        // any destructor that can still use the GPU has run by then.
        atexit(watcher_finish);
        watcher_start();
    }
    end_maintenance();
}

void yield_cupti(const char *name, const void *function)
{
    if (atomic_exchange(&program_wants_cupti, true) || !begin_maintenance(SECONDS(5)))
        return;
    struct reason why = BECAUSE(PROGRAM_CALLED, name);
    if (driver_has_started)
        window_close(why, MILLISECONDS(20));
    TELL_SOURCE(yield, why, function);
    markers_stop(BECAUSE(PROGRAM_USES_CUPTI));
    end_maintenance();
}

void stop_sources(struct reason why)
{
    if (begin_maintenance(SECONDS(1))) {
        window_close(why, MILLISECONDS(2));
        TELL_SOURCE(stop, why);
        end_maintenance();
    }
}
