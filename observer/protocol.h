// What the shim and the observer say to each other, over a socket that keeps message boundaries.
// The observer speaks once at its start, and after that only when asked.
#pragma once

#include "common/cubin.h"

#define OBSERVER_SOCKET 3
#define OBSERVER_SESSION 1

// The value of the program's cudbgResumeForAttachDetach comes with ASK_DETACH.
struct request {
    enum { ASK_EVENTS, ASK_FAULTS, ASK_DETACH } kind;
    uint32_t resume_flag;
};

// A request is answered by all that has happened since the last one, and then TOLD_ALL.
struct message {
    enum { TOLD_READY, TOLD_FAILURE, TOLD_MODULE, TOLD_LAUNCH, TOLD_FAULT, TOLD_ALL } kind;
    uint32_t revision, capabilities; // READY: for the program's libcuda
    uint32_t device, tid;
    uint64_t grid_id;
    struct triple grid, block;
    struct module_description module;
    enum reason_id failure;
    size_t length;
    char text[]; // FAILURE: its detail. MODULE: its zero-fills. LAUNCH: the kernel's name.
};

#define MAX_MESSAGE_BYTES (128 << 10)
