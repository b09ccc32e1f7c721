// Applies rules to every process of a run, and words the verdicts.
#pragma once

#include "findings/rules.h"
#include "report/document.h"

typedef LIST(struct rule) rule_set;

struct check_setting {
    bool without_gpu;
    bool judges_status;  // from the traces, because we did not see the command end
    const char *failure; // how the command failed, or NULL
};

// Returns the exit status.
int add_verdicts(json_t *document, struct walk *walk, const rule_set *rules,
                 const struct check_setting *setting);
