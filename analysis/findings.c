#include "analysis/findings.h"

#include <ctype.h>

static const struct finding_kind kinds[] = {
#define X(name, severity, needs) {#name, severity, needs},
    PROCESS_FINDINGS(X) JOB_FINDINGS(X)
#undef X
};

static void (*const rules[])(struct process *process, struct findings *findings) = {
#define X(name, severity, needs) find_##name,
    PROCESS_FINDINGS(X)
#undef X
};

static const char *id_of(const char *name)
{
    char *id = copy(name);
    for (char *c = id; *c; c++)
        *c = (char)(*c == '_' ? '-' : tolower((unsigned char)*c));
    return id;
}

static struct finding_kind kind_at(size_t index)
{
    return (struct finding_kind){id_of(kinds[index].id), kinds[index].severity, kinds[index].needs};
}

struct finding_kind finding_kind_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (same_text(id_of(name), kind_at(i).id))
            return kind_at(i);
    return (struct finding_kind){0};
}

text_list finding_ids(void)
{
    text_list ids = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        APPEND(ids, kind_at(i).id);
    return ids;
}

struct findings find_findings(struct process *process)
{
    struct findings findings = {0};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        findings.kind = kind_at(i);
        rules[i](process, &findings);
    }
    return findings;
}

void report_finding(struct findings *findings, const char *message, const char *fix,
                    struct stack *stack)
{
    enum { MOST_OF_A_KIND = 20 };
    size_t of_this_kind = 0;
    each(known, findings->list) {
        of_this_kind += same_text(known->id, findings->kind.id);
        if (same_text(known->message, message) || of_this_kind == MOST_OF_A_KIND)
            return;
    }
    *APPEND(findings->list, NEW(struct finding)) =
        (struct finding){findings->kind.id, findings->kind.severity, message, fix, stack};
}
