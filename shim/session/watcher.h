// A thread that keeps the trace current for programs that hang, are killed or never exit.
#pragma once

void watcher_start(void);

// Has the watcher take the last count, and waits a bounded time for that. The exiting thread cannot
// do it safely: it may be in a signal handler, or another thread may hold the driver's locks.
void watcher_finish(void);
