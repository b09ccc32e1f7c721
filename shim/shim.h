// libctxtrace.so runs inside other people's programs. All of its code obeys these rules:
//
// - It needs glibc alone and never calls malloc: hooks run before allocators are ready.
// - It keeps errno, never aborts, and puts a bound on each wait for the GPU or another thread's
// call.
// - It calls CUDA only inside OWN_WORK, and never while it holds the counter's or the trace's lock.
// - Its stack frames are small, because the program's threads may have little stack.
//
// Locks, outermost first: a device's, maintenance, the gate, the loader's, the counter's, the
// trace's.
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "trace/text.h"

#define EXPORT __attribute__((visibility("default")))
// For code that ThreadSanitizer itself reaches, through dlsym, before it is ready.
#define RUNS_EARLY __attribute__((no_sanitize("thread")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define MILLISECONDS(count) ((count)*UINT64_C(1000000))
#define SECONDS(count) ((count)*UINT64_C(1000000000))
#define MAX_DEVICES 64

struct thread_self {
    struct thread *thread;
    struct call *call;                      // the recorded driver call that this thread is in
    const char *wrapped_api, *reported_api; // the runtime function that it is in: see runtime_api
    bool runtime_failure_seen, launch_reached_driver; // in that function
    uint64_t dlopen_id;
    uint64_t write_nanoseconds;
    int tid;
    unsigned depth; // above 0 inside a driver call, whose own calls are passed through
    unsigned own;   // above 0 while the shim works for itself
    unsigned locks; // held by this thread; a signal handler's _exit or fork must not wait for them
    void (*when_unlocked)(void); // runs once, when it has released the last of them
};

extern __thread struct thread_self self __attribute__((tls_model("initial-exec")));

// The program has entered a sandbox. From then on every call is passed through, with no system
// call.
extern _Atomic bool shim_is_off;

// Nanoseconds since the shim first ran in this process.
uint64_t now(void);
int thread_id(void);

// Zeroed memory that is never freed, or NULL.
void *allocate(size_t size);
const char *copy_text(const char *text);

void lock(pthread_mutex_t *mutex);
bool lock_within(pthread_mutex_t *mutex, uint64_t nanoseconds);
void unlock(pthread_mutex_t *mutex);
struct timespec deadline_after(uint64_t nanoseconds);
void base_reset_in_child(void);

// Time that the program lost to the shim's own calls, for the report's last row.
extern _Atomic uint64_t own_nanoseconds;
uint64_t begin_own_work(void);
void end_own_work(const uint64_t *start);

static inline void restore_errno(const int *saved)
{
    errno = *saved;
}

static inline void unlock_at_scope_end(pthread_mutex_t *const *mutex)
{
    unlock(*mutex);
}

// Each lasts to the end of the enclosing block.
#define AT_SCOPE_END(function) __attribute__((cleanup(function), unused))
#define KEEP_ERRNO const int saved_errno AT_SCOPE_END(restore_errno) = errno
#define OWN_WORK const uint64_t own_start AT_SCOPE_END(end_own_work) = begin_own_work()
#define HOLD(mutex) \
    pthread_mutex_t *const held AT_SCOPE_END(unlock_at_scope_end) = (lock(mutex), mutex)
