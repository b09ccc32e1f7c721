#include "findings/finding.h"

enum { OFTEN = 8 };

void find_repeated_compile(const struct account *account, finding_list *findings)
{
    each(cost, account->costs)
        if (cost->activity.kind == DOING_COMPILE && cost->count >= OFTEN &&
            cost->ns >= WORTH_SAVING_NS)
            FOUND(findings, repeated_compile, NULL, cost);
}
