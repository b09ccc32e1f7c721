// One traced process, as the reports see it. Times are nanoseconds; UNKNOWN or NULL means not
// known.
#pragma once

#include "binary/headers.h"
#include "common/internal_kernels.h"
#include "common/records.h"

struct frame {
    const char *function, *file;
    int64_t line;
    const struct library *library; // NULL for Python, or an address in no library
    uint64_t address;              // within the library
    bool python;
};

typedef LIST(struct frame) frame_list;

// Innermost first.
struct stack {
    frame_list recorded;
    frame_list frames; // with names and inlined functions, and without what only starts a thread
    enum life_stage stage;
    struct owner *owner; // see owners.h
};

struct load_request {
    const char *name, *error;
    int64_t time, end; // the end is unknown where the shim had to leave the call to glibc alone
    const struct library *caller;
    struct stack *stack;
    struct library *result;
    bool deepbind;
    bool loaded_it; // or else it was given a copy that was there already
};

// Where and when the process had a library.
struct mapping {
    uint64_t base, start, end;
    int64_t time;
    struct load_request *batch;   // the dlopen that brought it in, if any
    struct load_request *request; // the same, if it is the library that was asked for
    int64_t constructor_start, constructor_ns, constructor_order;
    int64_t constructor_total_ns; // with the libraries that it opened in turn
};

// An image was handed to the driver.
struct image_load {
    struct call *call;
    int64_t module_count;
};

struct module {
    struct call *call;      // NULL if it was loaded in a call that is not intercepted
    int64_t time, position; // position: the id of that call, or of the one after
    int64_t bytes, kernels, variables, variable_bytes;
    uint64_t key;
    bool in_known_call, late, has_device_runtime;
    bool in_library;        // the trace lacks its content, which is read from its image
    bool is_in_gap;         // a gap has been given its zero-fills to explain
    symbol_list zero_fills; // the variables that take a kernel to clear
    struct map cleared;     // those of them that have been given their launch
    struct image *image;
    int64_t internal_launches; // inferred
};

typedef LIST(struct module) module_list;

// What makes launches of one kernel alike.
struct launch_shape {
    struct triple grid, block;
    int64_t shared_bytes, result;
    bool captured;
};

struct launch_group {
    struct launch_shape shape;
    int64_t count;
    int64_t reported, finished, gpu_ns; // by CUPTI
};

struct launch_counts {
    int64_t launched, failed, captured;
};

struct kernel {
    const char *symbol, *name, *short_name; // NULL if the driver would not say
    struct launch_counts all, late;         // `late`: those after the window
    LIST(struct launch_group) groups;       // those in it
    struct map groups_by_shape;
};

// What the driver asked of its kernel module in a call that the shim itemises.
struct driver_work {
    LIST(struct requests_record) requests;
};

struct call {
    int64_t id, tid, device, time, ns, result, bytes, correlation;
    const char *name, *api;
    enum call_class class;
    bool returned, late, captured, inherited, is_launch, kept;
    bool between_host_and_device;
    bool is_probe; // it failed, but only answered a library's question
    struct stack *stack;
    struct kernel *kernel;
    struct launch_group *group;
    struct triple grid, block;
    int64_t shared_bytes, gpu_start, gpu_ns;
    uint64_t handle, image_address, saved_as;
    const struct library *image_library, *caller;
    const char *path, *symbol; // `symbol` is the kernel that a failed look-up asked for
    struct image *image;
    int64_t gpu_bytes;               // what the driver allocated in it, less what it freed
    int64_t free_bytes, total_bytes; // on the GPU, after an allocation failed
    struct operation operation;      // of a memset or copy
    struct stack *site;              // its inner native frames, if it takes a kernel
    int64_t observed_launches;       // of its own, by the observer
    bool is_in_gap;                  // a gap has been given its launches to explain
    int64_t registers, max_threads, local_bytes;
    struct driver_work *work;
    struct call *shares_correlation; // the call before it in the same runtime call
};

struct context {
    struct call *call;
    int64_t device, architecture, destroyed;
    const char *gpu, *uuid;
    bool primary;
    int64_t internal_launches, memory, stack_limit, resident_threads;
    int64_t
        uses; // recorded calls that allocated, loaded or ran something on its GPU while it lived
};

struct jit {
    enum jit_operation operation;
    int64_t time, ns, correlation;
    struct call *call;
};

// The program's work that the driver may have run as a kernel of its own.
enum transfer { NO_TRANSFER, MEMSET_TRANSFER, COPY_TRANSFER, EITHER_TRANSFER, TRANSFER_KINDS };

struct internal_launch {
    const struct gap *gap;
    int64_t count; // 1, unless it is a total
    bool is_total; // it stands for launches that are alike, and has no gap or geometry
    bool late, name_is_inferred;
    int64_t grid_id, tid;
    struct triple grid, block;
    const char *name;
    // The inferred cause: a variable's zero-fill, or a memset or copy. Neither means unexplained.
    struct module *module;
    const struct device_symbol *variable;
    enum transfer transfer;
    struct call *call;        // NULL if several could be the one
    const struct stack *site; // of the memset or copy, or NULL
};

typedef LIST(struct internal_launch) launch_list;

struct launch_totals_by_cause {
    launch_list list;
    struct map by_cause;
};

// Grid ids between two known ones, and the calls that may have caused them.
struct gap {
    int64_t number; // its place in the trace
    int64_t device, first_call, last_call, calls, time;
    int64_t internal, unattributed, first_id;
    const char *first_name, *last_name;
    const char *taken_by; // the call that takes ids too; NULL for dynamic parallelism
    bool late, in_context_creation;
    struct {
        const char *name; // NULL unless the observer saw this one launch
        struct triple grid, block;
        int64_t tid;
    } observed;

    // What the rules make of those calls:
    launch_list expected; // for memsets and copies
    module_list modules;  // whose zero-fills are expected too
    int64_t expected_count;
    struct {
        int64_t count;
        enum transfer kinds;
        struct call *only_call;
    } without_rule;

    bool is_kept, is_explained, contradicts_rules;
};

// Allocations that are alike: of one kind, from one call or stack.
struct holder {
    size_t index; // in the process's list
    enum memory_place place;
    enum memory_use use;
    int64_t device, call_id;
    const char *name; // the driver function that made them, or NULL
    const struct call *call;
    const struct stack *site;
    const struct image *image;     // whose code it is, or NULL
    int64_t bytes, most, at_ready; // the first is what it has where the trace ends
};

struct memory_change {
    int64_t time;
    const struct holder *holder;
    int64_t bytes; // more, or less
};

struct device_count {
    int64_t through;
    struct reason doubt;
};

enum { MAX_DEVICES = 64 };

struct device {
    struct device_count *count;
    int64_t uses, last_suspect; // the id of the last launch, memset or copy that succeeded
};

struct waiting_thread {
    int64_t tid, since, until;
    const char *call;
};

struct event {
    int64_t time;
    struct stack *stack;
};

struct variable_change {
    struct event event;
    const char *name, *value;
};

struct child {
    const char *program;
    struct reason missed; // why the preload did not reach it
    int64_t pid, start, end;
    bool uncertain;
};

// One kind of evidence is whole from the start of the process up to `until`.
struct coverage {
    int64_t until;
    struct reason why; // REASON_NONE if it never ends
};

enum { MOST_KEPT = 10000 };

// What is left of the routine calls that are not kept: see load/calls.h.
struct folded_calls {
    int64_t count, last_end;
    int64_t busiest_thread_ns;
    struct launch_totals_by_cause internal; // launches that are not kept either
};

struct launch_totals {
    struct launch_counts application;
    int64_t graphs, internal, unattributed, explained;
    int64_t not_listed;   // with no entry of their own
    int64_t only_counted; // after the window, and with no cause
    int64_t inferred_names;
    int64_t contradictions; // gaps whose count or kernel is not what the rules give
    struct reason doubt;    // why `internal` is only a lower bound
};

enum process_state {
    PROCESS_RUNNING,
    PROCESS_EXITED,
    PROCESS_KILLED,
    PROCESS_REPLACED,
    PROCESS_SANDBOXED
};

struct process {
    struct program program;
    bool is_predicted;           // from its files: see prediction.h
    text_list missing_libraries; // that the prediction lacks
    const char *trace_path, *host;
    int64_t pid, parent, rank, size, started_us, forked_at;
    text_list command, environment;
    int64_t window_operations, window_ns;

    enum process_state state;
    int64_t status, signal, last_time, damaged_lines, dropped;
    bool complete; // the trace covers the process's life, or all that was asked for
    struct coverage coverage[evidence_count];
    int64_t main_time, own_ns, write_ns;
    int64_t last_work; // when the latest GPU work ended

    int64_t cuda_version;
    enum loading_mode loading;
    const char *kernel_module;
    int64_t window_end, names_end;
    struct reason window_reason;
    LIST(struct source_record) sources;

    LIST(struct stack) stacks;
    LIST(struct library) constructors;
    LIST(struct load_request) requests;
    LIST(struct event) forks;
    LIST(struct variable_change) variable_changes;
    LIST(struct open_failed_record) failed_opens;
    LIST(struct child) children;
    const struct child *untraced; // set if this trace is only a note that the process had none

    LIST(struct call) calls, failures, probes; // those that are kept, by id
    struct map calls_by_id;
    struct folded_calls folded;
    struct call *init, *inherited_init;
    LIST(struct waiting_thread) waits;
    struct device devices[MAX_DEVICES];
    uint64_t devices_used_late; // a bit for each
    LIST(struct context) contexts;

    LIST(struct holder) holders;
    LIST(struct memory_change) memory_changes;
    int64_t resident_peak;

    LIST(struct image) images; // those that the program handed to the driver
    module_list modules;
    module_list unwatched_modules; // inferred from load calls, where nothing watched modules
    LIST(struct jit) jits;
    int64_t lazy_load_ns;
    struct header_costs headers; // the costliest first

    LIST(struct kernel) kernels;
    size_t launch_group_count;
    int64_t late_graphs;
    bool final_count;     // the counter was read as the process ended
    bool count_cut_short; // internal launches were found in a gap that --until divides
    LIST(struct gap) gaps;
    launch_list internal; // those in the window that are kept
    struct launch_totals launches;
};

// One of which nothing is known yet.
struct process *new_process(struct resolver *resolver);

// NULL for a call that is not kept.
struct call *call_with_id(const struct process *process, int64_t id);

// NULL for an ordinal that is unknown or too large.
struct device *device_numbered(const struct process *process, int64_t ordinal);

// The latest word of a source of evidence, and its word if it worked at any time; or NULL.
const struct source_record *source_named(const struct process *process, enum source_name name);
const struct source_record *working_source(const struct process *process, enum source_name name);

bool has_names(const struct process *process);
bool is_driver_request(const struct process *process, const struct load_request *request);
bool is_driver_call(const struct call *call);
bool does_gpu_work(const struct call *call);
bool pins_host_memory(const struct call *call);

// A CUDA library that RTLD_DEEPBIND has bound past the shim, or NULL.
const struct library *bypassing_library(const struct process *process);

bool looked_for_cuda(const struct process *process);
const char *variable_of(const struct process *process, const char *name);
const char *program_name(const struct process *process);

// Times in a forked child count from the fork.
int64_t since_start(const struct process *process, int64_t time);
