// The table of intercepted functions. Keep cuda.h out: its macros would rename the rows.
#pragma once

#include <stdbool.h>

#include "common/records.h"

enum call_trait {
    RARE = 1 << 0,      // recorded after the window too, and on entry as well as on return
    OPERATION = 1 << 1, // uses up the window
    KERNEL = 1 << 2,    // launches an application kernel
    QUIET = 1 << 3,     // recorded only if it fails, is slow or loads a module
    INERT = 1 << 4,     // cannot cause an internal launch
    QUEUES = 1 << 5,    // leaves work in its stream
    TEARDOWN = 1 << 6,  // may destroy a context
    MEMORY = 1 << 7, // allocates, frees or sets a limit; only the first few thousand are recorded
};

// Each kind with its class in a trace, its traits, and the meaning of its subject argument.
#define CALL_KINDS(X)                                                          \
    X(LOOK_UP, OTHER, INERT)                                                   \
    X(VERSION, VERSION, INERT)                                                 \
    X(RUNTIME, RUNTIME, INERT)                                                 \
    X(CUPTI_CLAIM, OTHER, INERT)                                               \
    X(NVML_INIT, NVML, RARE | INERT)                                           \
    X(COMPILE, COMPILE, RARE | INERT)                                          \
    X(INIT, INIT, RARE | INERT)                                                \
    X(CREATE_CONTEXT, CONTEXT, RARE) /* the device */                          \
    X(RETAIN_PRIMARY, CONTEXT, RARE) /* the device */                          \
    X(DESTROY_CONTEXT, TEARDOWN, RARE | INERT | TEARDOWN)                      \
    X(RELEASE_PRIMARY, TEARDOWN, RARE | INERT | TEARDOWN) /* the device */     \
    X(RESET_PRIMARY, TEARDOWN, RARE | INERT | TEARDOWN)   /* the device */     \
    X(GET_CONTEXT, TOO_LATE, QUIET | INERT)                                    \
    X(GREEN_CONTEXT, OTHER, RARE)                                              \
    X(LOAD_IMAGE, LOAD, RARE)  /* the image */                                 \
    X(LOAD_FILE, LOAD, RARE)   /* the path */                                  \
    X(LINK_IMAGE, OTHER, RARE) /* the image */                                 \
    X(LINK, OTHER, RARE)                                                       \
    X(UNLOAD, OTHER, QUIET | INERT)                                            \
    X(USE_CODE, USE, QUIET)               /* the module or library */          \
    X(GET_KERNEL, USE, QUIET)             /* the library */                    \
    X(USE_KERNEL, USE, QUIET)             /* the kernel */                     \
    X(ALLOCATE, ALLOCATE, MEMORY)         /* the size */                       \
    X(ALLOCATE_MANAGED, ALLOCATE, MEMORY) /* the size */                       \
    X(PIN, ALLOCATE, MEMORY)              /* the size */                       \
    X(FREE, OTHER, MEMORY)                                                     \
    X(SET_LIMIT, OTHER, MEMORY)                                                \
    X(MEMSET, MEMSET, OPERATION | QUEUES)                                      \
    X(COPY, COPY, OPERATION | QUEUES)                                          \
    X(LAUNCH, LAUNCH, OPERATION | QUEUES | KERNEL)            /* the kernel */ \
    X(LAUNCH_CONFIGURED, LAUNCH, OPERATION | QUEUES | KERNEL) /* the kernel */ \
    X(LAUNCH_LEGACY, LAUNCH, OPERATION | QUEUES | KERNEL)     /* the kernel */ \
    X(LAUNCH_GRAPH, GRAPH, OPERATION | QUEUES | INERT)                         \
    X(INSTANTIATE_GRAPH, OTHER, 0)                                             \
    X(BEGIN_CAPTURE, OTHER, INERT)                                             \
    X(END_CAPTURE, OTHER, INERT)                                               \
    X(STREAM_WORK, OTHER, QUIET | INERT | QUEUES)                              \
    X(DESTROY_STREAM, OTHER, QUIET | INERT)                                    \
    X(SYNC_CONTEXT, WAIT, QUIET | INERT) /* the context */                     \
    X(WAIT, WAIT, QUIET | INERT)                                               \
    X(STREAM_ALLOCATE, ALLOCATE, QUEUES | MEMORY) /* the size */               \
    X(STREAM_FREE, OTHER, QUEUES | MEMORY)                                     \
    X(STREAM_OTHER, OTHER, QUEUES)                                             \
    X(CONTEXT_WAIT, OTHER, QUIET | INERT)                                      \
    X(UNFOLLOWED, OTHER, INERT) /* see unknown_functions.h */                  \
    X(OTHER, OTHER, 0)

enum call_kind {
#define X(kind, class, traits) CALL_##kind,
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
extern const enum call_class call_classes[]; // by kind

// "cu" and a capital, which libcuda's functions share with those of some other libraries.
bool is_driver_name(const char *name);

// NULL if the table has no row with that symbol.
const struct entry_point *entry_for_symbol(const char *symbol);

// Whether harmless.def lists that function. The name may have a symbol's suffixes.
bool is_harmless(const char *name);
