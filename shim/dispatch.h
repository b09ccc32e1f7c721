// Where every intercepted call arrives from entry.S.
#pragma once

#include <stdint.h>

int shim_dispatch(unsigned slot, const uint64_t *arguments, const void *caller);
void dispatch_reset_in_child(void);
