// Each stub in entry.S has a slot, which says what it wraps and where the call goes on to.
#pragma once

#include "shim/base/objects.h"
#include "shim/cuda/call.h"

struct slot {
    const struct entry_point *_Atomic entry;
    void *_Atomic target;
};

// The first are handed out by look-ups. The others belong to the shim's exported symbols.
extern struct slot slots[LOOKUP_SLOTS + EXPORT_SLOTS];

// A stub for that function, or NULL if all are taken.
void *stub_for(const struct entry_point *entry, void *target);

// The function behind a stub, as `caller` would reach it. NULL for any other address.
void *function_behind_stub(const void *stub, const void *caller);

// For an exported symbol: the definition that `caller` would have been bound to, or NULL.
void *find_linked_target(unsigned slot, const void *caller);

// What the loader would bind `caller` to: the global scope first, then the caller's own.
void *ask_loader(const struct object *caller, const char *symbol, const char *version);
