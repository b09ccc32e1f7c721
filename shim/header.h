// A trace's first record: which process this is and how it was started.
#pragma once

#include "trace/encode.h"

void encode_header(struct buffer *out, const char *run, uint64_t forked_at);

void put_variables(struct buffer *out);

// The fixed list of environment variables that a trace may hold.
bool is_recorded_variable(const char *name);
