// What the driver asks of its kernel module inside a call: time by request, and memory.
#pragma once

#include "shim/cuda/call.h"

// Around cuInit and context creation, whose requests are itemised.
void itemise_requests(struct call *call);
void record_requests(struct call *call);
