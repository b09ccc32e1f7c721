#include "common/text.h"
#include "findings/finding.h"

static void look_at(const struct account *account, finding_list *findings, const char *compiler,
                    const char *variable)
{
    int64_t ns = 0;
    each(cost, account->costs)
        if (cost->activity.kind == DOING_COMPILE &&
            same_text(cost->activity.owner ?: cost->activity.name, compiler))
            ns += cost->ns;
    if (ns >= WORTH_SAVING_NS)
        FOUND(findings, cold_compile_cache, NULL, compiler, variable, ns);
}

void find_cold_compile_cache(const struct account *account, finding_list *findings)
{
#define CACHE(compiler, variable) look_at(account, findings, compiler, variable);
#include "analysis/frameworks.def"
}
