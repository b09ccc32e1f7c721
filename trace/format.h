// The trace format's version and record kinds. docs/trace-format.md describes each record's keys.
#pragma once

#define TRACE_FORMAT 1
#define TRACE_SUFFIX ".jsonl"

#define RECORD_KINDS(X) \
    X(process)          \
    X(library)          \
    X(constructor)      \
    X(dlopen)           \
    X(dlopen_end)       \
    X(main)             \
    X(driver)           \
    X(source)           \
    X(enter)            \
    X(call)             \
    X(waiting)          \
    X(context)          \
    X(context_end)      \
    X(function)         \
    X(module)           \
    X(jit)              \
    X(lazy_load)        \
    X(gpu_time)         \
    X(internal)         \
    X(ids)              \
    X(count)            \
    X(launches)         \
    X(window_end)       \
    X(names_end)        \
    X(system_calls)     \
    X(reaped)           \
    X(open_failed)      \
    X(setenv)           \
    X(fork)             \
    X(spawn)            \
    X(exec)             \
    X(child_end)        \
    X(sandbox)          \
    X(tick)             \
    X(exit)

enum record_kind {
#define X(name) RECORD_##name,
    RECORD_KINDS(X)
#undef X
        RECORD_KIND_COUNT
};

extern const char *const record_kind_names[RECORD_KIND_COUNT];

// What a call does, as its record says. Readers take an unknown class for the first.
#define CALL_CLASSES(X)     \
    X(OTHER, "other")       \
    X(VERSION, "version")   \
    X(RUNTIME, "runtime")   \
    X(INIT, "init")         \
    X(CONTEXT, "context")   \
    X(TEARDOWN, "teardown") \
    X(LOAD, "load")         \
    X(USE, "use")           \
    X(ALLOCATE, "allocate") \
    X(MEMSET, "memset")     \
    X(COPY, "copy")         \
    X(LAUNCH, "launch")     \
    X(GRAPH, "graph")       \
    X(WAIT, "wait")         \
    X(NVML, "nvml")         \
    X(COMPILE, "compile")   \
    X(TOO_LATE, "too_late")

enum call_class {
#define X(name, label) CLASS_##name,
    CALL_CLASSES(X)
#undef X
        CLASS_COUNT
};

extern const char *const call_class_labels[CLASS_COUNT];

// A running process writes at least this often, so that another host can tell it from a dead one.
#define TRACE_HEARTBEAT_SECONDS 30

// A byte that is not part of valid UTF-8 is stored as the private-use character U+F700 + byte.
#define TRACE_ESCAPED_BYTE_BASE 0xF700

// The shim's own kernel, which no trace lists.
#define MARKER_KERNEL "ctxtrace_marker"
