// A trace's first record: which process this is and how it was started.
#pragma once

#include "common/records.h"

void encode_process_record(struct buffer *out, const char *run, uint64_t forked_at);

// The fixed list of environment variables that a trace may hold.
bool is_recorded_variable(const char *name);

// Appends each that is set, as NAME=value and a NUL.
void list_environment(struct buffer *entries);
