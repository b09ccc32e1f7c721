// Eager loading put much code on the GPU, whether or not it was going to run.
#include "findings/finding.h"

enum { MUCH = 64 << 20 };

void find_eager_loading(const struct process *process, finding_list *findings)
{
    // Large variables take their memory under lazy loading too.
    int64_t cubin_bytes = 0;
    each(module, process->modules)
        cubin_bytes += module->bytes > 0 && cubin_bytes < MUCH ? module->bytes : 0;
    if (process->loading != LOADING_EAGER || cubin_bytes < MUCH / 2)
        return;
    struct memory_account all = without_lines(drivers_memory_at_peak(process)), code = {0};
    each(share, all.shares)
        if (share->use == USE_CODE)
            code.total += APPEND(code.shares, share)->bytes;
    if (code.total >= MUCH)
        FOUND(findings, eager_loading, NULL, code);
}
