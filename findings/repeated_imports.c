#include "findings/finding.h"

void find_repeated_imports(const struct account *account, finding_list *findings)
{
    text_list names = {0};
    int64_t ns = 0;
    each(package, account->packages) {
        if (package->repeated_ns >= WORTH_SAVING_NS / 10) {
            APPEND(names, package->name);
            ns += package->repeated_ns;
        }
    }
    if (ns >= WORTH_SAVING_NS)
        FOUND(findings, repeated_imports, NULL, names, ns);
}
