// The life of the process: main, fork and its end.
#pragma once

// Ends the trace, and turns the shim off.
void process_enters_sandbox(void);
