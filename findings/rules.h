// The rules of `ctxtrace check`. A rule passes only where the trace proves that it holds.
#pragma once

#include "findings/finding.h"

#define RULES(X)                                                         \
    X(NO_INIT, "no-init", no_argument)                                   \
    X(NO_CONTEXT, "no-context", no_argument)                             \
    X(NO_JIT, "no-jit", no_argument)                                     \
    X(NO_ERRORS, "no-errors", no_argument)                               \
    X(MAX_CONTEXTS, "max-contexts", required_argument)                   \
    X(MAX_INTERNAL_LAUNCHES, "max-internal-launches", required_argument) \
    X(MAX_MEMORY, "max-memory", required_argument)                       \
    X(DENY, "deny", required_argument)

enum rule_kind {
#define X(kind, option, argument) RULE_##kind,
    RULES(X)
#undef X
        RULE_KIND_COUNT
};

struct rule {
    enum rule_kind kind;
    const char *text; // as it was typed
    int64_t limit;
    enum finding_kind denied;
};

struct verdict {
    enum outcome { HOLDS, UNPROVEN, BROKEN } outcome;
    struct reason why;             // it is unproven
    const struct call *call;       // that broke it, or NULL
    const struct finding *finding; // the same
};

struct verdict judge_rule(const struct rule *rule, const struct process *process,
                          const finding_list *findings);
bool rule_needs_gpu(const struct rule *rule);

// Whether the rule is proved only for the time that the window is open.
bool rule_needs_whole_run(const struct rule *rule);
