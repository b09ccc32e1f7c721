// The shim's half of --names: it attaches the observer, which names internal launches.
//
// While a debugger is attached, the driver hides device faults. So by default no kernel runs until
// the observer has left; with "all", a fault that is found ends the program.
#pragma once

#include "shim/cuda/source.h"

extern const struct source observer_source;
