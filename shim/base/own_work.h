// Work that the shim does for itself. Its calls are passed through, and its time is its cost.
#pragma once

#include <pthread.h>

#include "shim/base/rules.h"

// Time that the program lost to it.
extern _Atomic uint64_t own_nanoseconds;

uint64_t begin_own_work(void);
void end_own_work(const uint64_t *start);

// To the end of the enclosing block.
#define OWN_WORK const uint64_t own_start AT_SCOPE_END(end_own_work) = begin_own_work()

// On a thread that is deaf to the program's signals. It is detached unless `thread` is given.
bool start_own_thread(void (*work)(void), pthread_t *thread);

// Waits up to a second until the kernel has none of those threads left.
void await_own_threads(void);
