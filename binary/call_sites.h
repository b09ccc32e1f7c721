// Finds where a binary calls functions of other libraries, on x86-64 and aarch64.
#pragma once

#include "binary/binary.h"

// Visits nothing in a binary with more code than this.
#define MAX_SCANNED_MIB 32

void each_import_call(const struct binary *binary,
                      void (*visit)(uint64_t address, const char *symbol, void *data), void *data);
