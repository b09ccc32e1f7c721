#include "cupti_tracer/module_callback.h"

#include "cupti_tracer/library.h"
#include "shim/base/events.h"
#include "shim/base/locks.h"
#include "shim/base/objects.h"
#include "shim/base/own_work.h"
#include "shim/base/self.h"
#include "shim/cuda/contexts.h"
#include "shim/cuda/images.h"
#include "shim/cuda/source.h"
#include "shim/output/coverage.h"

enum { LARGE_SEGMENT = 16 << 20, LARGE_FATBIN = 64 << 10 };

_Atomic bool kernels_may_print;

DEFINE_LOCK(switch_lock, RANK_MODULE_CALLBACK);
static CUpti_SubscriberHandle subscriber;
static _Atomic bool is_paused;
static _Atomic unsigned calls_that_may_load;
static _Atomic uint64_t modules_seen;

// The large library that this thread has just handed to the driver. If no module at all has loaded
// since, then its own has not.
static THREAD_LOCAL struct {
    uintptr_t library;
    uint64_t modules_seen;
    bool call_is_unwatched;
} fresh;

static CUptiResult enable(bool on)
{
    return cupti.EnableCallback(on, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                CUPTI_CBID_RESOURCE_MODULE_LOADED);
}

CUptiResult module_callback_start(CUpti_SubscriberHandle handle)
{
    subscriber = handle;
    return enable(true);
}

void module_callback_stop(void)
{
    HOLD(&switch_lock);
    is_paused = false;
    cupti.EnableDomain(0, subscriber, CUPTI_CB_DOMAIN_RESOURCE);
}

void on_module_loaded(const CUpti_ResourceData *data)
{
    OWN_WORK;
    const CUpti_ModuleResourceData *loaded = data->resourceDescriptor;
    struct buffer zero_fills = {0};
    struct module_description module =
        describe_module(loaded->pCubin, loaded->cubinSize, &zero_fills);
    modules_seen++;
    record_module(self.call, module, zero_fills.data, zero_fills.failed ? 0 : zero_fills.length);
    buffer_free(&zero_fills);
    if (module.calls_driver)
        kernels_may_print = true;
}

// Code that was linked with -rdc may launch from the device. That takes a grid id, which the
// counter must hear of at once.
static bool is_large_and_on_disk(const void *image)
{
    struct object library;
    struct fatbin_wrapper wrapper;
    if (!image || !object_at(image, &library) ||
        strncmp(image, WRAPPER_MAGIC, sizeof wrapper.magic) != 0)
        return false;
    memcpy(&wrapper, image, sizeof wrapper);
    const ElfW(Phdr) *segment = segment_at(&library, wrapper.fatbin);
    return wrapper.version == WRAPPER_OF_WHOLE_PROGRAM && segment &&
           segment->p_filesz >= LARGE_SEGMENT &&
           ((const struct fatbin_header *)wrapper.fatbin)->size >= LARGE_FATBIN;
}

static bool will_load_fresh_library(const struct call *call)
{
    if (!fresh.library || fresh.modules_seen != modules_seen || live_contexts != 1)
        return false;
    if (same_text(call->entry->name, "cuLibraryGetModule") ||
        same_text(call->entry->name, "cuLibraryGetGlobal"))
        return call_subject(call) == fresh.library;
    return (call->entry->traits & KERNEL || same_text(call->entry->name, "cuKernelGetFunction")) &&
           library_of_kernel(call) == fresh.library;
}

static void resume(void)
{
    OWN_WORK;
    HOLD(&switch_lock);
    if (is_paused)
        enable(true);
    is_paused = false;
}

// Another thread either is counted by now, or will see the pause and end it.
static bool pause_if_alone(void)
{
    OWN_WORK;
    HOLD(&switch_lock);
    is_paused = true;
    is_paused = calls_that_may_load == 1 && source_sees_modules && enable(false) == CUPTI_SUCCESS;
    return is_paused;
}

void module_callback_before(struct call *call)
{
    KEEP_ERRNO;
    calls_that_may_load++;
    if (is_paused)
        resume();
    fresh.call_is_unwatched = will_load_fresh_library(call) && pause_if_alone();
}

static void record_unwatched_module(struct call *call)
{
    if (call->result == CUDA_SUCCESS) {
        modules_seen++;
        kernels_may_print = true;
        record_module(call, (struct module_description){.record.in_library = true}, NULL, 0);
    } else if (call->result != CUDA_ERROR_NO_BINARY_FOR_GPU) {
        end_coverage(EVIDENCE(MODULES), BECAUSE(FIRST_USE_FAILED));
    }
}

void module_callback_after(struct call *call)
{
    KEEP_ERRNO;
    if (fresh.call_is_unwatched) {
        resume();
        fresh.library = 0;
        if (!call->loaded_module)
            record_unwatched_module(call);
    } else if (same_text(call->entry->name, "cuLibraryLoadData") && !call->result &&
               !call->loaded_module) {
        bool is_large = is_large_and_on_disk((const void *)call_subject(call));
        fresh.library = is_large ? *(const uintptr_t *)call->arguments[0] : 0;
        fresh.modules_seen = modules_seen;
    }
    calls_that_may_load--;
}

ON(forked_child)
{
    is_paused = false;
    calls_that_may_load = 0;
}
