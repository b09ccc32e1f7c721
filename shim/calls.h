// The table of intercepted functions. Keep cuda.h out: its macros would rename the rows.
#pragma once

#include <stdbool.h>

enum call_trait {
    RARE = 1 << 0,      // recorded after the window too, and on entry as well as on return
    OPERATION = 1 << 1, // uses up the window
    KERNEL = 1 << 2,    // launches an application kernel
    QUIET = 1 << 3,     // recorded only if it fails, is slow or loads a module
    INERT = 1 << 4,     // cannot cause an internal launch
    QUEUES = 1 << 5,    // leaves work in its stream
    TEARDOWN = 1 << 6,  // may destroy a context
};

// Each kind with its name in a trace, its traits, and the meaning of its subject argument.
#define CALL_KINDS(X)                                                            \
    X(LOOK_UP, "other", INERT)                                                   \
    X(VERSION, "version", INERT)                                                 \
    X(RUNTIME, "runtime", INERT)                                                 \
    X(CUPTI_CLAIM, "other", INERT)                                               \
    X(NVML_INIT, "nvml", RARE | INERT)                                           \
    X(COMPILE, "compile", RARE | INERT)                                          \
    X(INIT, "init", RARE | INERT)                                                \
    X(CREATE_CONTEXT, "context", RARE) /* the device */                          \
    X(RETAIN_PRIMARY, "context", RARE) /* the device */                          \
    X(DESTROY_CONTEXT, "teardown", RARE | INERT | TEARDOWN)                      \
    X(RELEASE_PRIMARY, "teardown", RARE | INERT | TEARDOWN) /* the device */     \
    X(RESET_PRIMARY, "teardown", RARE | INERT | TEARDOWN)   /* the device */     \
    X(GET_CONTEXT, "too_late", QUIET | INERT)                                    \
    X(GREEN_CONTEXT, "other", RARE)                                              \
    X(LOAD_IMAGE, "load", RARE) /* the image */                                  \
    X(LOAD_FILE, "load", RARE)  /* the path */                                   \
    X(UNLOAD, "other", QUIET | INERT)                                            \
    X(USE_CODE, "use", QUIET)   /* the module or library */                      \
    X(GET_KERNEL, "use", QUIET) /* the library */                                \
    X(USE_KERNEL, "use", QUIET) /* the kernel */                                 \
    X(ALLOCATE, "allocate", 0)  /* the size */                                   \
    X(MEMSET, "memset", OPERATION | QUEUES)                                      \
    X(COPY, "copy", OPERATION | QUEUES)                                          \
    X(LAUNCH, "launch", OPERATION | QUEUES | KERNEL)            /* the kernel */ \
    X(LAUNCH_CONFIGURED, "launch", OPERATION | QUEUES | KERNEL) /* the kernel */ \
    X(LAUNCH_LEGACY, "launch", OPERATION | QUEUES | KERNEL)     /* the kernel */ \
    X(LAUNCH_MULTI_DEVICE, "launch", OPERATION | KERNEL)                         \
    X(LAUNCH_GRAPH, "graph", OPERATION | QUEUES | INERT)                         \
    X(INSTANTIATE_GRAPH, "other", 0)                                             \
    X(BEGIN_CAPTURE, "other", INERT)                                             \
    X(END_CAPTURE, "other", INERT)                                               \
    X(STREAM_WORK, "other", QUIET | INERT | QUEUES)                              \
    X(DESTROY_STREAM, "other", QUIET | INERT)                                    \
    X(SYNC_CONTEXT, "wait", QUIET | INERT) /* the context */                     \
    X(WAIT, "wait", QUIET | INERT)                                               \
    X(OTHER, "other", 0)

enum call_kind {
#define X(kind, label, traits) CALL_##kind,
    CALL_KINDS(X)
#undef X
};

enum { NO_ARGUMENT = -1, DEFAULT_STREAM = -2 };

struct entry_point {
    const char *name, *symbol;
    const char *version; // the symbol's version, for libraries other than libcuda
    int since;
    enum call_kind kind;
    signed char stream, subject;
    bool per_thread; // stream 0 is the thread's own
    unsigned char name_length, traits;
};

extern const struct entry_point entry_points[];
extern const unsigned entry_point_count;
extern const char *const call_kind_labels[];
