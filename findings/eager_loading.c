// Eager loading put much code on the GPU, whether or not it was going to run.
#include "findings/finding.h"

enum { MUCH = 64 << 20 };

void find_eager_loading(const struct process *process, finding_list *findings)
{
    if (process->loading != LOADING_EAGER)
        return;
    struct memory_account all = without_lines(drivers_memory_at_peak(process)), code = {0};
    each(share, all.shares)
        if (share->use == USE_CODE)
            code.total += APPEND(code.shares, share)->bytes;
    if (code.total >= MUCH)
        FOUND(findings, eager_loading, NULL, code);
}
