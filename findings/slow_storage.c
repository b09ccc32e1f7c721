#include "findings/finding.h"

void find_slow_storage(const struct account *account, finding_list *findings)
{
    int64_t ns = time_doing(&account->costs, DOING_DISK);
    each(cost, account->costs) {
        if (cost->activity.kind == DOING_DISK && ns >= WORTH_SAVING_NS &&
            ns >= account->ready.time / 10) {
            FOUND(findings, slow_storage, NULL, cost, ns);
            return;
        }
    }
}
