// Chooses the source of evidence as the driver starts, and stops it when it must make way.
#pragma once

#include "shim/cuda/call.h"

// Around the first cuInit.
void before_driver_start(const struct call *init);
void after_driver_start(const struct call *init);

// The program is about to call `function`, to use CUPTI itself.
void yield_cupti(const char *name, const void *function);

// Closes the window and stops the source.
void stop_sources(struct reason why);
