// Follows contexts from creation to teardown.
#pragma once

#include "shim/cuda/call.h"

// Around a call that may create or destroy a context. contexts_before says whether it will.
bool contexts_before(struct call *call);
void contexts_after(struct call *call);
