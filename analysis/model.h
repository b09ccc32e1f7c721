// One traced process, as the reports see it. Times are nanoseconds; UNKNOWN or NULL means not
// known.
#pragma once

#include "symbols/resolver.h"
#include "trace/format.h"

struct frame {
    const char *function, *file;
    int64_t line;
    const struct library *library; // NULL for Python, or an address in no library
    uint64_t address;              // within the library
    bool python;
};

typedef LIST(struct frame) frame_list;

struct stack {
    frame_list raw, resolved; // innermost first; read it through stack_frames
    const char *phase;
    bool is_resolved;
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

struct library {
    const char *path; // as the loader found it
    struct binary_id file;
    const char *soname, *rpath, *runpath;
    text_list needed;
    uint64_t base, start, end;
    int64_t time;
    bool own;                     // the shim, or loaded by it
    struct load_request *batch;   // the dlopen that brought it in, if any
    struct load_request *request; // the same, if it is the library that was asked for
    const struct library *loaded_by;
    int64_t constructor_start, constructor_ns, constructor_order;
    int64_t constructor_total_ns; // with the libraries that it opened in turn
    bool has_device_code, inspected, has_dwarf;
    LIST(struct image) images;
};

// A kernel or device variable.
struct device_symbol {
    const char *symbol, *name, *file;
    int64_t line, bytes;
    bool zero_filled;
    bool empty;       // a kernel that does nothing but exit
    const char *unit; // the source file that it was compiled in
};

typedef LIST(struct device_symbol) symbol_list;

// Device code in a host library or made at run time. It becomes a module when a context loads it.
struct image {
    const struct library *library; // holds it, or made it
    uint64_t address, fatbin, key;
    const char *source;
    text_list targets;
    LIST(int64_t) sizes;
    bool inspected, made_at_run_time;
    symbol_list kernels, variables;
    struct call *load;
    int64_t module_count;
};

struct module {
    struct call *call;      // NULL if it was loaded in a call that is not intercepted
    int64_t time, position; // position: the id of that call, or of the one after
    int64_t bytes, kernels, variables, variable_bytes;
    uint64_t key;
    bool in_known_call;
    symbol_list zero_fills; // the variables that are large enough to take a kernel
    struct image *image;
    int64_t internal_launches; // inferred
};

typedef LIST(struct module) module_list;

struct kernel {
    const char *symbol;
    int64_t launched, failed, captured;
    int64_t late[3]; // the same three, after the window
    LIST(struct call) calls;
};

// Requests of one kind that the driver made of its kernel module.
struct system_call {
    int64_t request, class, count, ns;
};

struct call {
    int64_t id, tid, device, time, ns, result, bytes, correlation;
    const char *name, *api;
    enum call_class class;
    bool returned, late, captured, inherited;
    struct stack *stack;
    struct kernel *kernel;
    int64_t grid[3], block[3], shared_bytes;
    int64_t gpu_start, gpu_ns, grid_id;
    bool gpu_reported, between_host_and_device;
    uint64_t handle, image_address, saved_as;
    const struct library *image_library, *caller;
    const char *path, *symbol; // `symbol` is the kernel that a failed look-up asked for
    struct image *image;
    int64_t gpu_bytes, host_bytes; // what the driver allocated in it, less what it freed
    int64_t registers, max_threads, local_bytes;
    LIST(struct system_call) system_calls;
    LIST(int64_t) gpu_allocations;
    struct call *shares_correlation; // the call before it in the same runtime call
};

struct context {
    struct call *call;
    int64_t device, architecture, destroyed;
    const char *gpu, *uuid;
    bool primary;
    int64_t internal_launches, memory, stack_limit, resident_threads;
};

struct jit {
    const char *operation;
    int64_t time, ns;
    struct call *call;
};

// What the grid counter found between two known ids.
struct gap {
    int64_t device, first_call, last_call, calls, count, time;
    bool late;
    const char *because; // set for unattributed ids
};

struct internal_launch {
    struct gap gap;
    int64_t grid_id, tid, grid[3], block[3];
    const char *name;
    // The inferred cause: a variable's zero-fill, or a memset or copy. Neither means unexplained.
    struct module *module;
    const struct device_symbol *variable;
    struct call *call; // NULL if several could be the one
    const char *transfer;
};

struct device_count {
    int64_t device, through, time;
    const char *inexact;
};

struct source {
    const char *name, *detail;
    bool working;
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

struct failed_open {
    const char *path;
    int64_t error;
};

struct child {
    const char *program, *untraced; // `untraced` says why the preload did not reach it
    int64_t pid, start, end;
    bool uncertain;
};

struct launch_totals {
    int64_t application, failed, captured, graphs;
    int64_t internal, unattributed, explained;
    const char *inexact; // why `internal` is only a lower bound
};

enum process_state {
    PROCESS_RUNNING,
    PROCESS_EXITED,
    PROCESS_KILLED,
    PROCESS_REPLACED,
    PROCESS_SANDBOXED
};

struct process {
    struct resolver *resolver;
    const char *trace_path, *host;
    int64_t pid, parent, rank, size, started_us, forked_at;
    text_list command;
    json_t *variables;
    int64_t window_operations, window_ns;

    enum process_state state;
    int64_t status, signal, last_time, damaged_lines, dropped;
    bool complete; // the trace covers the process's life, or all that was asked for
    int64_t main_time, own_ns, write_ns;

    int64_t cuda_version;
    const char *loading, *kernel_module;
    int64_t window_end, names_end;
    const char *window_reason;

    LIST(struct library) libraries, constructors;
    LIST(struct load_request) requests;
    LIST(struct call) calls, failures;
    struct map calls_by_id;
    struct call *init, *inherited_init;
    LIST(struct context) contexts;
    LIST(struct image) images; // those that the program handed to the driver
    module_list modules;
    module_list unwatched_modules; // inferred from load calls, where nothing watched modules
    LIST(struct kernel) kernels;
    LIST(struct jit) jits;
    int64_t lazy_load_ns, late_graphs;
    bool final_count;     // the counter was read as the process ended
    bool count_cut_short; // internal launches were found in a span that --until divides
    LIST(struct internal_launch) internal;
    LIST(struct gap) gaps;
    LIST(struct device_count) counts;
    LIST(struct source) sources;
    LIST(struct waiting_thread) waits;
    LIST(struct event) forks;
    LIST(struct variable_change) variable_changes;
    LIST(struct failed_open) failed_opens;
    LIST(struct child) children;
    const struct child *untraced; // set if this trace is only a note that the process had none

    struct launch_totals launches;
};

struct load_options {
    struct resolver *resolver;
    int64_t until; // ignore what came later, unless UNKNOWN
};

// Reads and analyses one trace. Returns NULL and sets `problem` if the file is none.
struct process *load_process(const char *path, const struct load_options *options,
                             const char **problem);
void release_process(struct process *process);

struct call *call_with_id(struct process *process, int64_t id);
const struct source *source_named(const struct process *process, const char *name);

// The same, if it worked at any time.
const struct source *working_source(const struct process *process, const char *name);

// Whether anything watched modules load. If not, their number is unknown.
bool modules_are_known(const struct process *process);
// When that ended, or INT64_MAX.
int64_t modules_watched_until(const struct process *process);
bool has_names(const struct process *process);
bool is_driver_request(const struct process *process, const struct load_request *request);
bool is_driver_call(const struct call *call);

// A CUDA library that RTLD_DEEPBIND has bound past the shim, or NULL.
const struct library *bypassing_library(const struct process *process);

bool looked_for_cuda(const struct process *process);
const char *variable_of(const struct process *process, const char *name);
const char *program_name(const struct process *process);
