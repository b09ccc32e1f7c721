// A made-up driver and CUPTI for tests. It numbers launches as driver 580 was measured to, and
// keeps the true counts so that tests can hold the tracer's against them.
//
//   FAKE_GPUS, FAKE_VERSION, FAKE_INIT_RESULT, FAKE_VERSION_RESULT
//   FAKE_CONTEXT_LAUNCHES   internal launches in each context's creation
//   FAKE_CONTEXT_MS         how long that takes
//   FAKE_GPU_MIB            the GPU's memory
//   FAKE_OTHERS_MIB         how much of it other processes hold
//   FAKE_MEMSET_LAUNCHES    how many a large memset takes, in a driver with other rules
//   FAKE_MODULE_MIB         what a module takes
//   FAKE_OPEN               a device file that cuInit opens
//   FAKE_HANG               a function that never returns
//   FAKE_NO_MARKER_IMAGE    loading the marker fails
//   FAKE_NO_PINNING         the caller's own memory cannot be pinned
//   FAKE_OTHER_LAYOUT       the kernel module's requests cannot be read
//   FAKE_DROPPED_RECORDS    how many records CUPTI says that it dropped
//   FAKE_JIT_CACHE          "warm", or "unreported" for a compilation that CUPTI does not report
//   FAKE_SLOW_LAUNCH_MS     how long the launch of a kernel named "slow" takes
//   FAKE_JIT_RECORDS_FAIL   CUPTI will not record JIT
//   FAKE_TRUTH              a file for the true counts, written at exit
//   FAKE_LOSE_EVENTS        the debugger misses every second internal launch
//   FAKE_DEBUGGER_MAJOR, FAKE_SUSPEND_HANGS
//
// A kernel named "spin" keeps the GPU busy until the next copy from the host, and so do host
// functions and asynchronous frees. One named "fault" faults, and "deep" has a large stack frame.
//
// A context takes 192 MiB for stacks and 64 MiB more, a module 2 MiB, and "deep" 1 GiB more
// for stacks. A kernel named "heap" takes the device heap.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What the driver tells CUPTI or a debugger, while one is attached.
struct fake_observer {
    void (*entered)(const char *function);
    void (*loaded)(const void *cubin, size_t size);
    void (*launched)(const char *kernel, uint64_t grid_id, int device, bool internal);
    void (*compiled)(void); // may be NULL
};

struct fake_truth {
    _Atomic int application, modules, compiled, contexts, gpu_mib, gpu_peak_mib;
    _Atomic int internal, markers, markers_on_busy_gpu, broken_captures;
    _Atomic int finalized, exits_missed, flushes_that_waited,
        cupti_is_on; // the last: records, callback domains
    _Atomic int kernels_while_debugged;
    _Atomic bool busy, faulted;
};

// Too large for registers.
struct fake_words {
    long word[20];
};

extern const struct fake_observer *_Atomic fake_observer;
extern struct fake_truth fake_truth;
extern __thread size_t fake_memset_bytes; // of the memset that this thread is in, or 0

// In debugger.c. It attaches if the debugger variables are set.
void fake_debugger_attach(void);
bool fake_debugger_is_attached(void);

// Each function that CUPTI would report begins with this.
void fake_enter(const char *function);

int fake_setting(const char *name, int otherwise);
