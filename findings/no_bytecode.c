#include "findings/finding.h"

static int longest_first(const void *a, const void *b)
{
    return COMPARE(((const struct package_cost *)b)->bytecode_ns,
                   ((const struct package_cost *)a)->bytecode_ns);
}

void find_no_bytecode(const struct account *account, finding_list *findings)
{
    int64_t ns = time_doing(&account->costs, DOING_BYTECODE);
    package_list compiled = {0};
    text_list names = {0};
    each(package, account->packages)
        if (package->bytecode_ns)
            APPEND(compiled, package);
    SORT(compiled, longest_first);
    each(package, compiled)
        APPEND(names, package->name);
    if (ns >= WORTH_SAVING_NS && names.count)
        FOUND(findings, no_bytecode, NULL, names, ns, account->tree->writes_no_bytecode);
}
