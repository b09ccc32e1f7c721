// Binds libcupti at run time.
#pragma once

#include <cupti.h>
#include <stdbool.h>

#include "common/reasons.h"

// clang-format off
#define CUPTI_FUNCTIONS(X) \
    X(GetVersion) X(GetTimestamp) X(GetResultString) X(GetCallbackName) X(Subscribe) \
    X(Unsubscribe) X(EnableDomain) X(EnableCallback) X(ActivityEnable) \
    X(ActivityDisable) X(ActivityGetAttribute) X(ActivitySetAttribute) \
    X(ActivityRegisterCallbacks) X(ActivityFlushAll) X(ActivityGetNextRecord) \
    X(ActivityGetNumDroppedRecords)
// clang-format on

extern struct cupti_functions {
#define X(name) __typeof__(&cupti##name) name;
    CUPTI_FUNCTIONS(X)
#undef X
} cupti;

// Two copies of libcupti cannot both work in a process, even one after the other. So a program that
// has, or may yet load, a copy that ctxtrace cannot use must keep it.
enum reason_id why_cupti_is_left_alone(void);

// Whether the program has a copy whose calls bind past the shim.
bool has_unwatched_cupti(void);

// Whether that function is in the copy that was bound.
bool is_in_bound_cupti(const void *function);

// Uses the program's copy if it has one. `outcome` says which copy, or why there is none.
bool cupti_bind(struct reason *outcome);
