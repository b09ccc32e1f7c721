// Binds libcupti at run time.
#pragma once

#include <cupti.h>
#include <stdbool.h>

// clang-format off
#define CUPTI_FUNCTIONS(X) \
    X(GetVersion) X(GetTimestamp) X(GetResultString) X(GetCallbackName) X(Subscribe) \
    X(Unsubscribe) X(EnableDomain) X(EnableCallback) X(Finalize) X(ActivityEnable) \
    X(ActivityDisable) X(ActivityGetAttribute) X(ActivitySetAttribute) \
    X(ActivityRegisterCallbacks) X(ActivityFlushAll) X(ActivityGetNextRecord)
// clang-format on

extern struct cupti_functions {
#define X(name) __typeof__(&cupti##name) name;
    CUPTI_FUNCTIONS(X)
#undef X
} cupti;

// Uses the program's copy if it has one. `detail` gets the path, or the reason for failure.
bool cupti_bind(char *detail, size_t size);
