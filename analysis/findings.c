#include "analysis/findings.h"

static const struct {
    const char *name, *severity;
    void (*find)(struct process *process, struct findings *findings);
} rules[] = {
#define X(name, severity) {#name, severity, find_##name},
    PROCESS_FINDINGS(X)
#undef X
};

static const char *id_of(const char *name)
{
    char *id = copy(name);
    for (char *underscore = id; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    return id;
}

struct findings find_findings(struct process *process)
{
    struct findings findings = {.process = process};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        findings.id = id_of(rules[i].name);
        findings.severity = rules[i].severity;
        rules[i].find(process, &findings);
    }
    return findings;
}

void report_finding(struct findings *findings, const char *message, const char *fix,
                    struct stack *stack)
{
    each(known, findings->list)
        if (same_text(known->message, message))
            return;
    *APPEND(findings->list, NEW(struct finding)) =
        (struct finding){findings->id, findings->severity, message, fix, stack};
}
