// CUPTI as a source of evidence: grid ids and GPU times in the window, and modules and JIT for the
// whole life. It is never detached: cuptiFinalize crashes a program whose other threads are in the
// driver.
#pragma once

#include "shim/cuda/source.h"

extern const struct source cupti_source;
