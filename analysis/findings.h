// Faults and costs that a trace shows. Each rule is a file under findings/; docs/findings.md
// explains them.
#pragma once

#include "analysis/model.h"

enum evidence_needed { ANY_TRACE, A_DRIVER, A_GPU, MODULE_LOADS, RUNTIME_CALLS };

// The id with _ for -, the severity, and what it takes to be sure that there is no such finding.
#define PROCESS_FINDINGS(X)                      \
    X(no_driver, "error", A_DRIVER)              \
    X(stub_driver, "error", A_DRIVER)            \
    X(init_failed, "error", A_DRIVER)            \
    X(init_before_fork, "error", A_GPU)          \
    X(launch_failed, "error", RUNTIME_CALLS)     \
    X(stalled, "warning", MODULE_LOADS)          \
    X(init_in_constructor, "warning", ANY_TRACE) \
    X(env_set_too_late, "warning", A_GPU)        \
    X(library_shadowed, "warning", ANY_TRACE)    \
    X(mixed_install, "warning", ANY_TRACE)       \
    X(jit, "warning", MODULE_LOADS)              \
    X(header_zero_fill, "warning", A_GPU)        \
    X(large_stack_frame, "warning", A_GPU)       \
    X(unused_context, "note", A_GPU)             \
    X(empty_kernel, "note", A_GPU)

#define JOB_FINDINGS(X)                \
    X(stray_context, "warning", A_GPU) \
    X(slow_rank, "warning", A_GPU)

struct finding_kind {
    const char *id, *severity;
    enum evidence_needed needs;
};

struct finding {
    const char *id, *severity;
    const char *message, *fix; // `fix` may be NULL
    struct stack *stack;       // the evidence, or NULL
};

struct findings {
    LIST(struct finding) list;
    struct finding_kind kind; // of the rule that is running
};

// Errors first.
struct findings find_findings(struct process *process);
void report_finding(struct findings *findings, const char *message, const char *fix,
                    struct stack *stack);

// `id` is NULL if there is no such finding. A name may have _ for -.
struct finding_kind finding_kind_named(const char *name);
text_list finding_ids(void);

#define X(name, severity, needs) \
    void find_##name(struct process *process, struct findings *findings);
PROCESS_FINDINGS(X)
#undef X
