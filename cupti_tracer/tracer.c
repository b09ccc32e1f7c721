#include "cupti_tracer/tracer.h"

#include "cupti_tracer/activity.h"
#include "cupti_tracer/background_work.h"
#include "cupti_tracer/callback_switch.h"
#include "cupti_tracer/module_callback.h"
#include "cupti_tracer/runtime_calls.h"
#include "shim/base/config.h"
#include "shim/base/log.h"
#include "shim/count/counter.h"
#include "shim/count/marker.h"
#include "shim/cuda/call_records.h"
#include "shim/cuda/images.h"
#include "shim/output/coverage.h"

static CUpti_SubscriberHandle subscriber;
static _Atomic enum {
    UNUSED,
    SUBSCRIBED, // cuInit has not yet returned
    IN_WINDOW,
    DRAINING, // the window's last records have not been delivered
    PAST_WINDOW,
} state;

static CUptiResult subscription;
static bool bound;
static struct reason binding;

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
    if (shim_is_off)
        return;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
        if (source_sees_modules && !self.own)
            on_module_loaded(data);
        return;
    }
    callback_switch_note(((const CUpti_CallbackData *)data)->callbackSite);
    if (state == IN_WINDOW && domain == CUPTI_CB_DOMAIN_DRIVER_API)
        on_driver_call(data);
    else if (state == IN_WINDOW)
        on_runtime_call(id, data);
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
    subscription = cupti.Subscribe(&subscriber, on_callback, NULL);
    if (subscription != CUPTI_SUCCESS)
        return;
    subscription = module_callback_start(subscriber);
    subscription = subscription ?: activities_start();
    if (subscription != CUPTI_SUCCESS) {
        cupti.Unsubscribe(subscriber);
        return;
    }
    set_api_callbacks(true);
    state = SUBSCRIBED;
}

static struct reason why_to_keep_out(struct reason obstacle)
{
    if (obstacle.id)
        return obstacle;
    if (!window_is_open() || !config()->window.operations)
        return BECAUSE(NO_WINDOW);
    return (struct reason){why_cupti_is_left_alone()};
}

// Subscribing takes milliseconds, which pass unnoticed while the driver starts.
static bool prepare(struct reason obstacle)
{
    OWN_WORK;
    bound = !why_to_keep_out(obstacle).id && cupti_bind(&binding);
    if (bound)
        begin_background_work(subscribe);
    return true;
}

// A flush waits for any queued kernel that can print, and holds up other threads' calls meanwhile
// (measured with CUPTI 13.0). That ends with the last kernel record.
static bool delivery_may_wait(void)
{
    return kernels_may_print && (state == IN_WINDOW || state == DRAINING);
}

static void deliver(bool all)
{
    if (state == UNUSED)
        return;
    OWN_WORK;
    cupti.ActivityFlushAll(all ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
}

static void end_window(void)
{
    if (state != IN_WINDOW)
        return;
    OWN_WORK;
    state = DRAINING;
    runtime_calls_are_reported = false;
    activities_end_window();
    callback_switch_off_soon(set_api_callbacks);
}

static bool finish_window(bool gpu_is_idle)
{
    if (state != DRAINING)
        return true;
    if (delivery_may_wait() && !gpu_is_idle)
        return false;
    deliver(true);
    state = PAST_WINDOW;
    return true;
}

static void stop(struct reason why)
{
    if (state == UNUSED)
        return;
    OWN_WORK;
    if (atomic_exchange(&source_sees_modules, false))
        end_coverage(EVIDENCE(MODULES) | EVIDENCE(JIT), why);
    activities_stop();
    module_callback_stop();
}

static void yield(struct reason why, const void *function)
{
    OWN_WORK;
    end_background_work();
    if (state == UNUSED)
        return;
    stop(why);
    // Even if it must wait: a buffer of ours that came back later would go to the program.
    deliver(true);
    activities_hand_over();
    // Unsubscribing alone would leave the runtime calling into CUPTI, at 130 ns a launch.
    callback_switch_off_now(set_api_callbacks);
    cupti.Unsubscribe(subscriber);
    state = UNUSED;
    if (function && !is_in_bound_cupti(function))
        warn("the program calls another libcupti than %s, and only one can work. Run with "
             "--window 0 to keep its profile.",
             binding.detail);
}

static void abandon(void)
{
    yield(BECAUSE(NONE), NULL);
}

// Returns why it did not.
static struct reason try_to_subscribe(void)
{
    end_background_work();
    bound = bound || cupti_bind(&binding);
    if (!bound)
        return binding;
    if (state != SUBSCRIBED)
        subscribe();
    if (state == SUBSCRIBED)
        return BECAUSE(NONE);
    if (subscription == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return BECAUSE(CUPTI_HELD);
    const char *name = "an unknown error";
    cupti.GetResultString(subscription, &name);
    return BECAUSE(CUPTI_FAILED, name);
}

static void start(struct reason obstacle)
{
    struct reason failure = why_to_keep_out(obstacle);
    if (!failure.id)
        failure = try_to_subscribe();
    record_source(SOURCE_CUPTI, !failure.id, failure.id ? failure : binding);
    if (!failure.id) {
        state = IN_WINDOW;
        source_sees_modules = true;
        runtime_calls_are_reported = true;
        return;
    }
    abandon();
    end_coverage(EVIDENCE_OF_CUPTI, failure);
    if (failure.id == REASON_CUDA_11 || failure.id == REASON_UNKNOWN_CUPTI)
        log_line("modules, JIT and GPU times are unknown: %s.", IN_WORDS(failure));
    // A marker would appear in the other tool's records.
    if (failure.id == REASON_CUPTI_HELD || has_unwatched_cupti())
        markers_stop(failure);
}

const struct source cupti_source = {
    .prepare = prepare,
    .start = start,
    .abandon = abandon,
    .before_load = module_callback_before,
    .after_load = module_callback_after,
    .delivery_may_wait = delivery_may_wait,
    .deliver = deliver,
    .end_window = end_window,
    .finish_window = finish_window,
    .stop = stop,
    .yield = yield,
};

ON(forked_child)
{
    state = UNUSED;
}
