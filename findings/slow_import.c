#include "findings/finding.h"

void find_slow_import(const struct account *account, finding_list *findings)
{
    each(package, account->packages)
        if (package->outermost_ns >= WORTH_SAVING_NS && package->site && !package->is_used)
            FOUND(findings, slow_import, NULL, package);
}
