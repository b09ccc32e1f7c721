// A thread that keeps the trace current for programs that hang, are killed or never exit.
#pragma once

#include <stdbool.h>

void watcher_start(void);

// Detached, and deaf to the program's signals. Its calls are the shim's own, and are passed
// through.
bool start_thread(void (*work)(void));

// Has the watcher take the last count, and waits a bounded time for that. The exiting thread cannot
// do it safely: it may be in a signal handler, or another thread may hold the driver's locks.
void watcher_finish(void);
