// What the shim knows about the calling thread.
#pragma once

#include "shim/base/rules.h"

struct self {
    struct thread *thread;
    struct call *call;                      // the driver call that this thread is in
    const char *wrapped_api, *reported_api; // the runtime function that it is in: see runtime_api
    bool runtime_failure_seen, launch_reached_driver; // in that function
    uint64_t dlopen_id;
    uint64_t write_nanoseconds;
    int tid;
    unsigned depth; // above 0 inside a driver call, whose own calls are passed through
    unsigned own;   // above 0 while the shim works for itself
    unsigned locks; // held by this thread; a signal handler's _exit or fork must not wait for them
    void (*when_unlocked)(void); // runs once, when it has released the last of them
};

extern THREAD_LOCAL struct self self;

int thread_id(void);
