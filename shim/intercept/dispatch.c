#include "shim/intercept/dispatch.h"

#include "common/format.h"
#include "shim/count/counter.h"
#include "shim/count/idle.h"
#include "shim/cuda/call_records.h"
#include "shim/cuda/contexts.h"
#include "shim/cuda/kernels.h"
#include "shim/cuda/source.h"
#include "shim/cuda/work.h"
#include "shim/intercept/lookup.h"
#include "shim/intercept/slots.h"
#include "shim/intercept/unknown_functions.h"
#include "shim/memory/driver_requests.h"
#include "shim/memory/holders.h"
#include "shim/memory/uses.h"
#include "shim/output/coverage.h"
#include "shim/output/trace.h"
#include "shim/session/context_life.h"
#include "shim/session/sources.h"
#include "shim/session/window.h"

enum { UNKNOWN_IDS = -1, MOST_LATE_GRAPHS = 3000, MOST_MEMORY_CALLS = 4000 };

// Captures and instantiations after the window. They are recorded for their time, and so that their
// ids can be told apart.
static _Atomic uint64_t late_graphs;

// Hot paths that are normally left out are recorded when they take this long.
#define SLOW_CALL MILLISECONDS(1)

static _Atomic bool driver_initialised, version_recorded;
static _Atomic unsigned failed_inits;

static inline CUstream stream_of(const struct entry_point *entry, const uint64_t *arguments)
{
    CUstream stream = entry->stream >= 0 ? (CUstream)arguments[entry->stream] : NULL;
    if (entry->kind == CALL_LAUNCH_CONFIGURED && arguments[0])
        stream = ((const CUlaunchConfig *)arguments[0])->hStream;
    return stream ?: entry->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

// How many grid ids a launch took. The driver assigns one before it checks the geometry.
static inline int ids_taken(const struct call *call)
{
    if (!(call->entry->traits & KERNEL) || call->captured)
        return 0;
    switch (call->result) {
    case CUDA_SUCCESS:
    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
    case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
        return 1;
    case CUDA_ERROR_INVALID_HANDLE:
    case CUDA_ERROR_INVALID_CONTEXT:
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
    case CUDA_ERROR_NOT_INITIALIZED:
    case CUDA_ERROR_DEINITIALIZED:
        return 0;
    default:
        return UNKNOWN_IDS;
    }
}

static inline struct tally *tally_of(struct thread *thread, const struct call *call)
{
    bool handle_is_bad = call->result == CUDA_ERROR_INVALID_HANDLE ||
                         call->result == CUDA_ERROR_DEINITIALIZED ||
                         call->result == CUDA_ERROR_NOT_INITIALIZED;
    return kernel_tally(thread, handle_is_bad ? NULL : (CUfunction)call_subject(call));
}

static bool may_load_code(const struct thread *thread, const struct call *call)
{
    enum call_class class = call_classes[call->entry->kind];
    if (call->entry->traits & KERNEL)
        return !cached_tally(thread, (CUfunction)call_subject(call));
    return class == CLASS_USE || (!(call->entry->traits & INERT) && call->entry->traits & RARE) ||
           call->entry->kind == CALL_INSTANTIATE_GRAPH;
}

static void invoke_watching_modules(struct call *call)
{
    const struct source *source = active_source;
    if (source->before_load)
        source->before_load(call);
    call->result = invoke(call->target, call->arguments);
    if (source->after_load)
        source->after_load(call);
}

static void call_driver(struct thread *thread, struct call *call)
{
    enum call_kind kind = call->entry->kind;
    if (kind == CALL_BEGIN_CAPTURE)
        active_captures++;
    else if (atomic_load_explicit(&active_captures, memory_order_relaxed) &&
             (call->entry->traits & QUEUES || kind == CALL_END_CAPTURE))
        call->captured = stream_is_capturing(call->stream);

    bool waits = call_classes[kind] == CLASS_WAIT || (kind == CALL_COPY && call->entry->stream < 0);
    uint64_t wait_began = waits ? time_before_wait() : 0;
    set_calling(thread, call->entry);
    self.depth++;
    if (may_load_code(thread, call))
        invoke_watching_modules(call);
    else
        call->result = invoke(call->target, call->arguments);
    self.depth--;

    if (!call->result && atomic_load_explicit(&names_come_from_look_ups, memory_order_relaxed))
        note_look_up(call);
    if (call->entry->traits & OPERATION)
        note_gpu_work();
    else if (call->result == CUDA_ERROR_OUT_OF_MEMORY)
        note_failed_allocation();
    else if (call->entry->traits & MEMORY && !call->result)
        note_memory_call(call);
    if (waits)
        time_work_after_wait(wait_began);
    if (kind == CALL_UNLOAD)
        kernel_generation++;
    else if (kind == CALL_GET_KERNEL && !call->result)
        note_library_kernel(*(CUkernel *)call->arguments[0]);
    else if (kind == CALL_BEGIN_CAPTURE
                 ? call->result != CUDA_SUCCESS
                 : kind == CALL_END_CAPTURE && call->captured && !stream_is_capturing(call->stream))
        active_captures--;
}

static void count_late_call(struct thread *thread, struct call *call)
{
    if (call->entry->traits & KERNEL) {
        struct tally *tally = tally_of(thread, call);
        if (tally) {
            add(&tally->counts[call->result ? FAILED : call->captured ? CAPTURED : LAUNCHED], 1);
            call->function = tally->function;
        }
    } else if (call->entry->kind == CALL_LAUNCH_GRAPH && !call->result) {
        add(&thread->graph_launches, 1);
    }
    if (call->entry->traits & INERT || call->device < 0)
        return;
    int ids = ids_taken(call);
    if (!expect_late(call))
        add(&thread->late[call->device].without_rule, 1);
    add(&thread->late[call->device].calls, 1);
    add(&thread->late[call->device].foreign_ids, call->foreign_ids);
    if (ids == UNKNOWN_IDS || call->entry->kind == CALL_INSTANTIATE_GRAPH)
        add(&thread->late[call->device].opaque_calls, 1);
    else
        add(&thread->late[call->device].ids, ids);
}

static bool is_slow_pinning(const struct call *call)
{
    static _Atomic unsigned recorded;
    return call->entry->kind == CALL_PIN && now() - call->start >= SLOW_PINNING_NS &&
           recorded < MOST_MEMORY_CALLS && ++recorded;
}

// After the window, only what the driver did for itself is still worth a record.
static bool is_worth_recording_late(const struct call *call)
{
    return call_failed(call) || call->loaded_module || call->took_driver_memory ||
           is_slow_pinning(call);
}

CUresult finish_late_call(struct thread *thread, struct call *call)
{
    count_late_call(thread, call);
    set_calling(thread, NULL);
    if (!shim_is_off && is_worth_recording_late(call)) {
        KEEP_ERRNO;
        call->end = now();
        record_call(call, false);
    }
    return call->result;
}

// After the window: no shared lock, and a clock only where code may be loaded.
static void count_call(struct thread *thread, struct call *call)
{
    call->device = atomic_load_explicit(&only_device, memory_order_relaxed);
    if (call->device == SEVERAL_DEVICES && !(call->entry->traits & INERT))
        locate_call(call);
    call->start = call->entry->kind == CALL_PIN || may_load_code(thread, call) ? now() : 0;
    self.call = call;
    call_driver(thread, call);
    self.call = NULL;
    finish_late_call(thread, call);
}

static void enter_count(struct call *call)
{
    if (call->entry->traits & INERT)
        return;
    call->interval = counter_enter(&(struct counted_call){
        .suspect = {call->id, call->entry->name},
        .device = call->device,
        .may_cause = true,
        .opaque = call->entry->kind == CALL_INSTANTIATE_GRAPH,
        .awaits_id = call->entry->traits & KERNEL,
        .new_id = call->id ? NULL : &call->id,
    });
}

static void leave_count(struct call *call, bool recorded)
{
    if (!call->interval)
        return;
    int ids = ids_taken(call);
    counter_leave(call->interval,
                  &(struct counted_call){
                      .suspect.kernel = call->function ? call->function->name : NULL,
                      .ids = ids > 0,
                      .foreign_ids = call->foreign_ids,
                      .expected = expect_in_window(call),
                      .may_cause = recorded,
                      .opaque = ids == UNKNOWN_IDS,
                      .awaits_id = ids > 0 && !call->result && call->correlation,
                  });
}

static bool is_worth_recording(const struct call *call)
{
    static _Atomic unsigned memory_calls;
    unsigned traits = call->entry->traits;
    if (call_failed(call) || call->loaded_module || call->named_launch || call->took_driver_memory)
        return true;
    if (traits & MEMORY)
        return (memory_calls < MOST_MEMORY_CALLS && ++memory_calls) || is_slow_pinning(call);
    // Without a source nothing shows whether using a kernel loaded its module.
    bool may_have_loaded = !(traits & INERT) && !source_sees_modules;
    return !(traits & QUIET) || may_have_loaded || call->end - call->start > SLOW_CALL;
}

// In the window, and for rare calls after it. `errno` goes to the driver and back through `error`.
static void record_around_call(struct thread *thread, struct call *call, bool with_stack,
                               int *error)
{
    bool gated = window_state != WINDOW_CLOSED;
    if (call->entry->traits & RARE) {
        call->id = next_call_id();
        record_entry(call, with_stack);
    }
    if (gated)
        gate_enter();
    call->in_window = window_is_open();
    bool recording = call->in_window || call->id;
    uint64_t ticket = gated ? idle_before_call(call) : 0;
    if (recording) {
        enter_count(call);
        call->id = call->id ?: next_call_id();
    }
    if (with_stack && !(call->entry->traits & TEARDOWN))
        itemise_requests(call);
    self.call = call;
    self.launch_reached_driver |= !!(call->entry->traits & KERNEL);
    thread->call = call->entry->traits & INERT ? NULL : call;
    call->start = now();
    uint64_t written_before = self.write_nanoseconds;
    errno = *error;
    call_driver(thread, call);
    *error = errno;
    call->end = now();
    call->write_nanoseconds = self.write_nanoseconds - written_before;
    self.call = NULL;
    TELL_SOURCE(after_call, call);
    thread->call = NULL;

    struct tally *tally = recording && call->entry->traits & KERNEL ? tally_of(thread, call) : NULL;
    call->function = tally ? tally->function : NULL;
    if (!recording)
        count_late_call(thread, call);
    bool recorded = recording ? is_worth_recording(call) : is_worth_recording_late(call);
    leave_count(call, recorded);
    set_calling(thread, NULL);
    if (gated) {
        idle_after_call(call, ticket);
        gate_leave();
    }
    if (recorded)
        record_call(call, with_stack);
    record_requests(call);
}

// A call that changes nothing, such as a second cuInit, matters only if it fails.
static void call_unremarked(struct thread *thread, struct call *call, int *error)
{
    errno = *error;
    call_driver(thread, call);
    *error = errno;
    set_calling(thread, NULL);
    if (call_failed(call))
        record_call(call, false);
}

static void trace_init(struct thread *thread, struct call *call, int *error)
{
    enum { MAX_FAILED_INITS = 8 };
    if (driver_initialised || failed_inits >= MAX_FAILED_INITS) {
        call_unremarked(thread, call, error);
        return;
    }
    before_driver_start(call);
    record_around_call(thread, call, true, error);
    if (call->result ? !failed_inits++ : !driver_initialised)
        record_driver(call);
    after_driver_start(call);
    if (!call->result)
        driver_initialised = true;
}

static __attribute__((noinline)) void trace_call(struct thread *thread, struct call *call)
{
    int error = errno;
    trace_open();
    switch (call->entry->kind) {
    case CALL_INIT:
        trace_init(thread, call, &error);
        break;
    case CALL_CREATE_CONTEXT:
    case CALL_RETAIN_PRIMARY:
    case CALL_DESTROY_CONTEXT:
    case CALL_RELEASE_PRIMARY:
    case CALL_RESET_PRIMARY:
        if (contexts_before(call))
            record_around_call(thread, call, true, &error);
        else
            call_unremarked(thread, call, &error);
        contexts_after(call);
        break;
    case CALL_VERSION: // with a stub or an old driver, the runtime makes no other call
        if (atomic_exchange(&version_recorded, true))
            call_unremarked(thread, call, &error);
        else
            record_around_call(thread, call, false, &error);
        break;
    default:
        // A reading on each side keeps its ids apart from internal launches.
        if (call->entry->kind == CALL_INSTANTIATE_GRAPH && (call->id || window_is_open()))
            window_read_if_idle();
        locate_call(call);
        TELL_SOURCE(before_call, call);
        record_around_call(thread, call, call->entry->kind == CALL_GREEN_CONTEXT, &error);
        if (call->entry->kind == CALL_INSTANTIATE_GRAPH && call->id)
            window_read_if_idle();
        if (window_state != WINDOW_CLOSED)
            window_after_call(call);
    }
    errno = error;
}

static __attribute__((noinline)) int call_runtime(const struct entry_point *entry, void *target,
                                                  const uint64_t *arguments)
{
    const char *outer = self.wrapped_api;
    self.wrapped_api = entry->name;
    self.runtime_failure_seen = false;
    int result = invoke(target, arguments);
    self.wrapped_api = outer;
    if (result && !self.runtime_failure_seen) {
        KEEP_ERRNO;
        record_runtime_failure(entry->name, result, NULL);
    }
    return result;
}

// NVML and NVRTC start no trace, but one that starts later includes them.
static __attribute__((noinline)) int call_other_library(const struct entry_point *entry,
                                                        void *target, const uint64_t *arguments)
{
    static _Atomic unsigned counts[2];
    struct call call = {
        .entry = entry, .arguments = arguments, .device = -1, .in_window = true, .start = now()};
    // NVML only reads the driver's version, but NVRTC can be the one that starts CUDA.
    self.depth += entry->kind == CALL_NVML_INIT;
    int result = invoke(target, arguments);
    self.depth -= entry->kind == CALL_NVML_INIT;
    call.end = now();
    KEEP_ERRNO;
    if (entry->kind == CALL_NVML_INIT ? !result && !counts[0]++
                                      : within_budget(&counts[1], 10000, EVIDENCE(JIT)))
        record_call(&call, false);
    return result;
}

int dispatch_call(unsigned slot, const uint64_t *arguments, const void *caller)
{
    void *target = atomic_load_explicit(&slots[slot].target, memory_order_acquire)
                       ?: find_linked_target(slot, caller);
    if (!target) // only a weak reference can be bound to the shim with no library behind it
        return CUDA_ERROR_NO_DEVICE;
    const struct entry_point *entry = slots[slot].entry;
    struct thread *thread = self.depth || shim_is_off ? NULL : current_thread();
    if (!thread)
        return invoke(target, arguments);

    switch (entry->kind) {
    case CALL_LOOK_UP:
        return get_proc_address(entry, target, arguments);
    case CALL_RUNTIME:
        return call_runtime(entry, target, arguments);
    case CALL_NVML_INIT:
    case CALL_COMPILE:
        return call_other_library(entry, target, arguments);
    case CALL_UNFOLLOWED:
        stop_following(entry->name);
        return invoke(target, arguments);
    case CALL_GET_CONTEXT:
        return invoke(target, arguments);
    case CALL_CUPTI_CLAIM: {
        int error = errno;
        yield_cupti(entry->name, target);
        errno = error;
        return invoke(target, arguments);
    }
    default:
        break;
    }
    struct call call = {.entry = entry,
                        .target = target,
                        .arguments = arguments,
                        .caller = caller,
                        .stream = stream_of(entry, arguments),
                        .device = NO_DEVICE};
    if (!atomic_load_explicit(&thread->is_programs, memory_order_relaxed))
        thread->is_programs = true;
    bool builds_graph = entry->kind == CALL_INSTANTIATE_GRAPH ||
                        entry->kind == CALL_BEGIN_CAPTURE || entry->kind == CALL_END_CAPTURE;
    if (builds_graph && !window_is_open() && late_graphs++ < MOST_LATE_GRAPHS)
        call.id = next_call_id();
    if (atomic_load_explicit(&window_state, memory_order_relaxed) == WINDOW_CLOSED &&
        !(entry->traits & RARE) && !call.id)
        count_call(thread, &call);
    else
        trace_call(thread, &call);
    return call.result;
}

ON(forked_child)
{
    driver_initialised = false;
    failed_inits = 0;
}
