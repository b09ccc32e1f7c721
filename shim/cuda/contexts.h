// The table of live contexts. Whoever changes it holds the maintenance lock.
#pragma once

#include "shim/cuda/call.h"

enum { MAX_CONTEXTS = 256 };

struct context {
    _Atomic(CUcontext) handle; // NULL for a free entry
    _Atomic uint64_t id;       // of the call that created it
    _Atomic int device;
    _Atomic bool primary;
};

extern struct context contexts[MAX_CONTEXTS];
extern _Atomic unsigned contexts_used, live_contexts;

#define each_context(name) \
    for (struct context *name = contexts; name < contexts + contexts_used; name++)

// The one device that has had contexts, or else:
enum { NO_DEVICE = -1, SEVERAL_DEVICES = -2 };
extern _Atomic int only_device;

void note_context_on(int device);

// Each gives NULL if there is none.
struct context *find_context(CUcontext handle);
struct context *find_primary(int device);
struct context *free_context_entry(void);

// Sets the call's context and device.
void locate_call(struct call *call);
