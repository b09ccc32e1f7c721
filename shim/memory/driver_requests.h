// What the driver asks of its kernel module: memory, and inside some calls the time by request.
#pragma once

#include "shim/cuda/call.h"

// Around cuInit and context creation, whose requests are itemised.
void itemise_requests(struct call *call);
void record_requests(struct call *call);
