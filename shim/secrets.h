// Keeps passwords and keys on a command line out of the trace.
#pragma once

#include "trace/encode.h"

struct masking {
    bool value_is_secret; // the last word was a name such as --api-key
};

// Appends one argument to an array. Scripts (sh -c, python -c) are masked word by word.
void put_masked(struct buffer *out, const char *argument, struct masking *masking);
