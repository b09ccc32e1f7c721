// Whether the shim will be in a program that is about to be started.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/reasons.h"

// The file that exec would run for `name`, or false if there is none.
bool find_program(const char *name, bool search_path, char *path, size_t size);

// Why the preload will not get there, or REASON_NONE. `run_folder` may be NULL.
enum reason_id why_out_of_reach(const char *path, char *const variables[], const char *run_folder);

// It may run its command in another root or on another host, beyond our sight.
bool is_gateway(const char *path);
bool is_compiler(const char *path);
