// A source of evidence shows what interposition cannot: modules, grid ids, kernel names. There are
// two, CUPTI and the observer, and the driver allows only one in a process. session/ drives it.
#pragma once

#include "shim/cuda/call.h"

// Any member may be NULL.
struct source {
    // Around the first cuInit. `obstacle` says why it must keep out, if it must. `prepare` says
    // whether it takes the job; `start` or `abandon` then follows.
    bool (*prepare)(struct reason obstacle);
    void (*start)(struct reason obstacle);
    void (*abandon)(void);

    // Around each recorded call.
    void (*before_call)(struct call *call);
    void (*after_call)(struct call *call);

    // Around each call that may load a module, recorded or not.
    void (*before_load)(struct call *call);
    void (*after_load)(struct call *call);
    // Just after a marker, and before a context or the process ends.
    void (*after_marker)(void);
    void (*before_teardown)(void);

    // Whether `deliver` could wait for a kernel, and so needs an idle GPU.
    bool (*delivery_may_wait)(void);

    // Records what it has seen: all of it, or only work that has finished.
    void (*deliver)(bool all);

    // It stops following single launches. `finish_window` is then called until it succeeds.
    void (*end_window)(void);
    bool (*finish_window)(bool gpu_is_idle);

    // It stops altogether.
    void (*stop)(struct reason why);

    // The program is about to call `function`, to use CUPTI itself.
    void (*yield)(struct reason why, const void *function);
};

// Never NULL.
extern const struct source *_Atomic active_source;
extern const struct source no_source;

// It reports each module as that loads.
extern _Atomic bool source_sees_modules;

#define TELL_SOURCE(member, ...)                   \
    do {                                           \
        const struct source *told = active_source; \
        if (told->member)                          \
            told->member(__VA_ARGS__);             \
    } while (0)

// Has the source deliver, unless that could wait and `gpu_is_idle` says no. Returns whether it did.
bool deliver_if_safe(bool all, bool (*gpu_is_idle)(void));
