// libctxtrace.so runs inside other people's programs. All of its code obeys these rules:
//
// - It needs glibc alone and never calls malloc: hooks run before allocators are ready.
// - It keeps errno, never aborts, and bounds each wait for the GPU or for another thread's call.
// - It calls CUDA only inside OWN_WORK, and never while it holds the counter's or the trace's lock.
// - Its stack frames are small, because the program's threads may have little stack.
// - It takes locks in the order of their ranks: see locks.h.
#pragma once

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/text.h"

#define EXPORT __attribute__((visibility("default")))
#define HIDDEN_SYMBOL __attribute__((visibility("hidden")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define MAX_DEVICES 64

// For code that ThreadSanitizer itself reaches, through dlsym, before it is ready.
#define RUNS_EARLY __attribute__((no_sanitize("thread")))

// Lasts to the end of the enclosing block.
#define AT_SCOPE_END(function) __attribute__((cleanup(function), unused))

static inline void restore_errno(const int *saved)
{
    errno = *saved;
}

#define KEEP_ERRNO const int saved_errno AT_SCOPE_END(restore_errno) = errno
