// Faults and costs that a trace shows. Each has a detector, which is a file of its name, and words
// in report/words/findings.c. docs/findings.md explains them.
#pragma once

#include "analysis/job.h"
#include "analysis/memory.h"
#include "analysis/startup/account.h"
#include "binary/duplicates.h"

enum severity { ERROR, WARNING, NOTE };

// What a run must have had for the absence of a finding to mean something.
enum machine_need { ANY_MACHINE, A_DRIVER, A_GPU };

// The id with _ for -, the severity, the machine, and the evidence that must be whole.
#define PROCESS_FINDINGS(X)                                                     \
    X(no_driver, ERROR, A_DRIVER, EVIDENCE(DRIVER_USE))                         \
    X(stub_driver, ERROR, A_DRIVER, EVIDENCE(DRIVER_USE))                       \
    X(init_failed, ERROR, A_DRIVER, EVIDENCE(DRIVER_USE))                       \
    X(init_before_fork, ERROR, A_GPU, EVIDENCE(DRIVER_USE))                     \
    X(launch_failed, ERROR, A_GPU, EVIDENCE(FAILED_CALLS) | EVIDENCE(LAUNCHES)) \
    X(allocation_failed, ERROR, A_GPU, EVIDENCE(FAILED_CALLS))                  \
    X(no_code_for_gpu, ERROR, ANY_MACHINE, EVIDENCE(MODULES))                   \
    X(stalled, WARNING, A_GPU, EVIDENCE(GPU_TIMES))                             \
    X(init_in_constructor, WARNING, ANY_MACHINE, EVIDENCE(DRIVER_USE))          \
    X(env_set_too_late, WARNING, A_GPU, EVIDENCE(VARIABLES))                    \
    X(library_shadowed, WARNING, ANY_MACHINE, EVIDENCE(LIBRARIES))              \
    X(mixed_install, WARNING, ANY_MACHINE, EVIDENCE(LIBRARIES))                 \
    X(jit, WARNING, A_GPU, EVIDENCE(JIT))                                       \
    X(header_zero_fill, WARNING, A_GPU, EVIDENCE(MODULES))                      \
    X(large_stack_frame, WARNING, A_GPU, EVIDENCE(MEMORY))                      \
    X(large_limit, WARNING, A_GPU, EVIDENCE(MEMORY))                            \
    X(eager_loading, WARNING, A_GPU, EVIDENCE(MEMORY) | EVIDENCE(MODULES))      \
    X(pinned_memory, NOTE, A_GPU, EVIDENCE(MEMORY))                             \
    X(header_data, NOTE, A_GPU, EVIDENCE(LIBRARIES))                            \
    X(unused_context, NOTE, A_GPU, EVIDENCE(CONTEXTS) | EVIDENCE(LAUNCHES))     \
    X(empty_kernel, NOTE, A_GPU, EVIDENCE(LAUNCHES))

#define JOB_FINDINGS(X)                                  \
    X(stray_context, WARNING, A_GPU, EVIDENCE(CONTEXTS)) \
    X(fat_rank, WARNING, A_GPU, EVIDENCE(MEMORY))        \
    X(slow_rank, WARNING, A_GPU, EVIDENCE(DRIVER_USE))

// These need samples, and no more of any one trace.
#define STARTUP_FINDINGS(X)                        \
    X(no_bytecode, WARNING, ANY_MACHINE, 0)        \
    X(cold_compile_cache, WARNING, ANY_MACHINE, 0) \
    X(slow_storage, WARNING, ANY_MACHINE, 0)       \
    X(repeated_compile, NOTE, ANY_MACHINE, 0)      \
    X(repeated_imports, NOTE, ANY_MACHINE, 0)      \
    X(slow_import, NOTE, ANY_MACHINE, 0)

// The least time that makes one of them.
#define WORTH_SAVING_NS 500000000

#define ALL_FINDINGS(X) PROCESS_FINDINGS(X) JOB_FINDINGS(X) STARTUP_FINDINGS(X)

enum finding_kind {
#define X(name, ...) FINDING_##name,
    ALL_FINDINGS(X)
#undef X
        FINDING_KIND_COUNT
};

struct finding_type {
    const char *id;
    enum severity severity;
    enum machine_need machine;
    unsigned evidence;
};

struct finding_type finding_type(enum finding_kind kind);

bool needs_samples(enum finding_kind kind);

// Whether the files alone can show it.
bool can_be_predicted(enum finding_kind kind);

// FINDING_KIND_COUNT if there is none. A name may have _ for -, and capitals.
enum finding_kind finding_named(const char *name);

enum init_failure {
    DRIVER_TOO_OLD,
    NO_FORWARD_COMPATIBILITY,
    VERSIONS_DIFFER,
    FABRIC_DOWN,
    DEVICE_FILE_DENIED,
    UVM_MISSING,
    DEVICE_FILE_MISSING,
    NONE_VISIBLE,
    NO_KERNEL_MODULE,
    NO_GPU_OFFERED,
    BAD_STATE,
};

enum { MAX_BLOCK_THREADS = 1024 };

enum refusal {
    UNEXPLAINED_REFUSAL,
    BLOCK_TOO_LARGE,
    TOO_MANY_REGISTERS,
    NO_THREADS,
    TOO_MUCH_SHARED,
    NO_IMAGE
};

// The least delay that makes a rank slow, and the phase of one that paused between two CUDA calls.
#define SLOW_RANK_NS 1000000000
#define BETWEEN_CALLS PHASE_COUNT

enum cache_state { CACHE_WARM, CACHE_DISABLED, CACHE_UNWRITABLE, CACHE_COLD };

// The facts of one finding, in the member that is named after its kind.
struct finding {
    enum finding_kind kind;
    const struct stack *stack; // the evidence, or NULL
    // clang-format off
    union {
        struct { const struct call *search; const char *loader_error; } no_driver;
        struct { const struct library *driver; } stub_driver;
        struct { enum init_failure cause; int64_t result; bool before_cuinit; } init_failed;
        struct { const struct call *failure; } init_before_fork;
        struct {
            const struct call *call; // the launch, or the look-up where no launch was seen
            enum refusal cause;
            const struct image *image;
            int64_t block_threads;
            bool was_to_launch;
        } launch_failed;
        struct { const struct call *call, *ahead; const struct open_call *open; } stalled;
        struct { const struct call *call; const struct frame *frame; bool at_exit; } init_in_constructor;
        struct { const struct variable_change *change; } env_set_too_late;
        struct { const struct library *user, *winner; const char *own_copy; } library_shadowed;
        struct { const struct library *first, *partner; } mixed_install;
        struct { const struct library *library; int64_t modules, ns; text_list targets; enum cache_state cache; } jit;
        struct { const struct device_symbol *variable; int64_t copies; } header_zero_fill;
        struct { const struct call *launch; const struct device_symbol *predicted; } large_stack_frame;
        struct { const struct library *library; int64_t modules; text_list sources, targets; } no_code_for_gpu;
        struct { const struct call *call; struct memory_account held; int64_t others; } allocation_failed;
        struct { const struct holder *holder; int64_t bytes; } large_limit;
        struct { struct memory_account code; } eager_loading;
        struct { const struct memory_share *share; int64_t bytes, ns, calls; } pinned_memory;
        struct { const char *header; const struct library *library; duplicate_list variables; int64_t bytes, spare; } header_data;
        struct { struct member *member; int64_t median; } fat_rank;
        struct { const struct context *context; } unused_context;
        struct { const struct device_symbol *symbol; const struct kernel *kernel; } empty_kernel;
        struct { struct member *member, *owner; const struct held_context *context; } stray_context;
        struct { struct member *member; enum phase phase; int64_t ns, median; } slow_rank;
        struct { text_list packages; int64_t ns; bool writes_none; } no_bytecode;
        struct { const char *compiler, *variable; int64_t ns; } cold_compile_cache;
        struct { const struct cost *largest; int64_t ns; } slow_storage;
        struct { const struct cost *cost; } repeated_compile;
        struct { text_list packages; int64_t ns; } repeated_imports;
        struct { const struct package_cost *package; } slow_import;
    };
    // clang-format on
};

typedef LIST(struct finding) finding_list;

#define FOUND(findings, name, evidence, ...)     \
    (*APPEND(*(findings), NEW(struct finding)) = \
         (struct finding){FINDING_##name, evidence, .name = {__VA_ARGS__}})

#define X(name, ...) void find_##name(const struct process *process, finding_list *findings);
PROCESS_FINDINGS(X)
#undef X
#define X(name, ...) void find_##name(const struct job *job, finding_list *findings);
JOB_FINDINGS(X)
#undef X
#define X(name, ...) void find_##name(const struct account *account, finding_list *findings);
STARTUP_FINDINGS(X)
#undef X
