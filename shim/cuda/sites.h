// The stack of a call that may come a million times. It is unwound once; after that, finding the
// same return addresses in the same places on the thread's stack is enough.
#pragma once

#include "shim/stacks/stack.h"

// Each gives the innermost frame's id, or 0.
int64_t native_site(void); // the inner frames, without Python's
int64_t whole_site(void);
