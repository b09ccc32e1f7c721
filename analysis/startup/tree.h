#pragma once
// A run's processes as the sampler saw them. Times count from the start of the first command.

#include "analysis/model.h"

// Each with its `kind` in the JSON.
// clang-format off
#define ACTIVITIES(X) \
    X(UNKNOWN, "unknown") X(CODE, "code") X(UNSAMPLED_CODE, "code") \
    X(IMPORT, "import") X(BYTECODE, "bytecode") X(LIBRARY, "library") X(CONSTRUCTOR, "library") \
    X(DISK, "disk") X(WEIGHTS, "transfer") X(COPY, "transfer") X(PIN, "pin") \
    X(COMPILE, "compile") X(GRAPH, "graph") \
    X(CUDA_START, "cuda") X(MODULES, "cuda") X(GPU_WAIT, "cuda") X(CUDA_CALL, "cuda") \
    X(SLEEP, "wait") X(LOCK, "wait") X(FILE_LOCK, "wait") X(NETWORK, "wait") X(PIPE, "wait") \
    X(CHILD, "wait") X(EVENTS, "wait") X(DEVICE, "wait") X(RANKS, "wait")
// clang-format on

enum activity_kind {
#define X(name, kind) DOING_##name,
    ACTIVITIES(X)
#undef X
};

// What a process is doing.
struct activity {
    enum activity_kind kind;
    const char *name;              // the package, library, file, peer, compiler or function
    const char *owner;             // the framework that wanted it, or NULL
    const struct frame *site;      // the user's own line that led there, or NULL
    const struct frame *next_site; // of unsampled code: the next line that is known
    int64_t bytes;
    const void *instance; // the same throughout one call or compilation
};

// A sampled stack, by its innermost frame.
struct place {
    const struct place *caller;
    struct frame frame;
    const char *module; // an import has this in place of a frame

    // What the frames up to this one say:
    struct activity activity;            // DOING_UNKNOWN where none of them is known
    const char *package, *outer_package; // of the innermost and the outermost import
    const char *compiler;
    const struct frame *code; // the innermost frame that is worth naming
    uint64_t compilers;       // a bit for each that is at work
    uint64_t compiler_bit;
};

struct sample {
    int64_t start, end, tid, awaited, read_bytes;
    enum thread_state state;
    const char *subject;
    const struct place *place; // or NULL
};

// Something that the shim timed. These outlive the trace that they came from.
struct interval {
    struct interval *next;
    int64_t start, end, tid;
    struct activity activity;
};

struct tree_process {
    const struct tree_process *parent; // NULL for a command
    struct tree_process *same_pid;     // an earlier one
    const char *host;
    text_list command;
    int64_t pid, start, end, program_start, signal;
    bool has_ended;
    LIST(struct sample) samples;

    // From its traces:
    int64_t rank, last_work;
    bool was_cut_off, has_exited, ended_in_cuda;
    bool reports_signal; // by its status, as a shell and `timeout` do for a child
    struct interval *intervals;
};

struct tree {
    int64_t origin_us, end;
    LIST(struct tree_process) processes; // a parent before its children
    struct map by_pid;
    LIST(struct reason) lacks;
    size_t files_left_out;
    bool writes_no_bytecode, has_traces;
    int64_t last_work;

    // What --ready asked for.
    struct {
        bool is_given, was_missed;
        enum ready_by by;
        const char *condition;
        int64_t time;
        const struct tree_process *command;
    } ready;
};

static inline bool is_wait(enum activity_kind kind)
{
    return kind >= DOING_SLEEP;
}
