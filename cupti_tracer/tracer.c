#include "cupti_tracer/tracer.h"

#include <limits.h>
#include <stdio.h>

#include "cupti_tracer/activity.h"
#include "cupti_tracer/callback_switch.h"
#include "cupti_tracer/head_start.h"
#include "cupti_tracer/runtime_calls.h"
#include "shim/counter.h"
#include "shim/images.h"
#include "shim/log.h"
#include "shim/record.h"

static CUpti_SubscriberHandle subscriber;
static _Atomic enum { UNUSED, SUBSCRIBED, RECORDING, STOPPED, DRAINED } state;
static _Atomic bool kernels_may_print;
static CUptiResult subscription;
static bool bound;
static char detail[PATH_MAX];

static void on_driver_call(const CUpti_CallbackData *data)
{
    if (data->callbackSite != CUPTI_API_ENTER)
        return;
    if (self.own) {
        if (!starts_with(data->functionName, "cuLaunch"))
            activities_ignore(data->correlationId);
    } else if (self.call) {
        self.call->correlation = data->correlationId;
        if (self.call->entry->traits & KERNEL)
            counter_note_correlation(self.call->interval, data->correlationId);
    } else if (!self.depth && starts_with(data->functionName, "cuLaunch") &&
               !strstr(data->functionName, "HostFunc")) {
        counter_note_unwrapped(data->functionName);
    }
}

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data)
{
    (void)unused;
    KEEP_ERRNO;
    if (domain != CUPTI_CB_DOMAIN_RESOURCE && !shim_is_off)
        callback_switch_note(((const CUpti_CallbackData *)data)->callbackSite);
    if (state != RECORDING)
        return;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
        on_driver_call(data);
    } else if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) {
        on_runtime_call(id, data);
    } else if (!self.own) {
        const CUpti_ModuleResourceData *module =
            ((const CUpti_ResourceData *)data)->resourceDescriptor;
        if (record_module(module->pCubin, module->cubinSize).calls_driver)
            kernels_may_print = true;
    }
}

// The correlation ids of these calls tie activity records to them.
static void set_driver_callbacks(bool on)
{
    enum { PAST_LAST_ID = 1200 }; // beyond this header's, for a newer library
    static const char *const prefixes[] = {"cuLaunch",
                                           "cuMemset",
                                           "cuMemcpy",
                                           "cuModule",
                                           "cuLibrary",
                                           "cuKernelGetFunction",
                                           "cuDevicePrimaryCtxRetain",
                                           "cuCtxCreate"};
    for (uint32_t id = 1; id < PAST_LAST_ID; id++) {
        const char *name = NULL;
        if (cupti.GetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS || !name)
            continue;
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            if (starts_with(name, prefixes[i]))
                cupti.EnableCallback(on, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
}

static void set_api_callbacks(bool on)
{
    cupti.EnableDomain(on, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
    set_driver_callbacks(on);
}

static void subscribe(void)
{
    CUptiResult result = cupti.Subscribe(&subscriber, on_callback, NULL);
    if (result == CUPTI_SUCCESS && (result = activities_start()) != CUPTI_SUCCESS)
        cupti.Unsubscribe(subscriber);
    subscription = result;
    if (result != CUPTI_SUCCESS)
        return;
    cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                         CUPTI_CBID_RESOURCE_MODULE_LOADED);
    set_api_callbacks(true);
    state = SUBSCRIBED;
}

void cupti_prepare(void)
{
    static bool tried;
    if (tried)
        return;
    tried = true;
    OWN_WORK;
    bound = cupti_bind(detail, sizeof detail);
    if (bound)
        head_start_begin(subscribe);
}

void cupti_abandon(void)
{
    OWN_WORK;
    head_start_end();
    if (state == SUBSCRIBED) {
        state = RECORDING;
        cupti_hand_over(NULL);
    }
}

enum cupti_outcome cupti_start(void)
{
    OWN_WORK;
    head_start_end();
    if (!bound && !cupti_bind(detail, sizeof detail)) {
        record_source("cupti", false, detail);
        return CUPTI_UNAVAILABLE;
    }
    if (state != SUBSCRIBED)
        subscribe();
    if (state != SUBSCRIBED) {
        const char *name = "an unknown error";
        bool held = subscription == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
        cupti.GetResultString(subscription, &name);
        snprintf(detail, sizeof detail, "%s (%s)",
                 held ? "another tool holds it" : "it would not start", name);
        record_source("cupti", false, detail);
        return held ? CUPTI_HELD_BY_OTHERS : CUPTI_UNAVAILABLE;
    }
    state = RECORDING;
    record_source("cupti", true, detail);
    return CUPTI_STARTED;
}

bool cupti_is_recording(void)
{
    return state == RECORDING;
}

bool cupti_flush_may_wait(void)
{
    return kernels_may_print && (state == RECORDING || state == STOPPED);
}

bool cupti_flush(enum flush flush, bool gpu_is_idle)
{
    if (state != RECORDING && state != STOPPED)
        return true;
    if (cupti_flush_may_wait() && !gpu_is_idle)
        return false;
    OWN_WORK;
    cupti.ActivityFlushAll(flush == FLUSH_ALL ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    if (state == STOPPED && flush == FLUSH_ALL)
        state = DRAINED;
    return true;
}

bool cupti_stop(void)
{
    if (state != RECORDING)
        return false;
    OWN_WORK;
    state = STOPPED;
    activities_stop();
    cupti.EnableDomain(0, subscriber, CUPTI_CB_DOMAIN_RESOURCE);
    callback_switch_off_soon(set_api_callbacks);
    return true;
}

void cupti_hand_over(const void *function)
{
    if (state == UNUSED)
        return;
    OWN_WORK;
    cupti_stop();
    // Even if it must wait: a buffer of ours that came back later would go to the program.
    cupti_flush(FLUSH_ALL, true);
    activities_hand_over();
    // Unsubscribing alone would leave the runtime calling into CUPTI, at 130 ns a launch.
    callback_switch_off_now(set_api_callbacks);
    cupti.Unsubscribe(subscriber);
    state = UNUSED;
    if (function && !is_in_bound_cupti(function))
        warn("the program calls another libcupti than %s, and only one can work. Run with "
             "--window 0 to keep its profile.",
             detail);
}

void cupti_reset_in_child(void)
{
    head_start_reset_in_child();
    state = UNUSED;
}
