// Faults and costs that a trace shows. Each rule is a file under findings/; docs/findings.md
// explains them.
#pragma once

#include "analysis/model.h"

// The id with _ for -, and the severity.
#define PROCESS_FINDINGS(X) X(header_zero_fill, "warning")

struct finding {
    const char *id, *severity;
    const char *message, *fix; // `fix` may be NULL
    struct stack *stack;       // the evidence, or NULL
};

struct findings {
    struct process *process;
    LIST(struct finding) list;
    const char *id, *severity; // of the rule that is running
};

// Errors first.
struct findings find_findings(struct process *process);
void report_finding(struct findings *findings, const char *message, const char *fix,
                    struct stack *stack);

#define X(name, severity) void find_##name(struct process *process, struct findings *findings);
PROCESS_FINDINGS(X)
#undef X
