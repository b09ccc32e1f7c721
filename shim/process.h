#pragma once

#include <stdbool.h>

// Brings the trace up to date before the process ends or is replaced, if that is safe here.
bool process_write_totals(void);

// Ends the trace, and turns the shim off.
void process_enters_sandbox(void);
