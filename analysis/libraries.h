// Who asked for each host library, and how long its constructors took.
#pragma once

#include "analysis/model.h"

void relate_libraries(struct process *process);

// All but the executable, the vDSO and ctxtrace's own.
bool is_programs_library(const struct process *process, const struct library *library);

// Its place in the load order, where the executable is 0.
int64_t load_position(const struct process *process, const struct library *library);

bool is_preloaded(const struct process *process, const struct library *library);

// The copy that a request for `name` got, if one was loaded by `time`.
struct library *library_matching(const struct process *process, const char *name, int64_t time);
const struct library *driver_library(const struct process *process);

// UNKNOWN if no constructor could be timed. `untimed` gets the number that could not.
int64_t total_constructor_time(const struct process *process, int64_t *untimed);
