// A rank works on one GPU, and also holds a context on the GPU where another rank works.
#include "findings/finding.h"

// The busiest context, or of equals the last: a stray one is made before the rank picks its GPU.
static const struct held_context *home_of(const struct member *member)
{
    const struct held_context *home = NULL;
    for (const struct held_context *context = member->contexts;
         context < member->contexts + member->context_count; context++)
        home = context->uuid && (!home || context->uses >= home->uses) ? context : home;
    return home;
}

void find_stray_context(const struct job *job, finding_list *findings)
{
    struct map owners = {0};
    each(member, job->members) {
        const struct held_context *home = member->rank == UNKNOWN ? NULL : home_of(member);
        if (home && !*map_text(&owners, home->uuid))
            *map_text(&owners, home->uuid) = member;
    }
    each(member, job->members) {
        const struct held_context *home = member->rank == UNKNOWN ? NULL : home_of(member);
        for (const struct held_context *context = member->contexts;
             home && context < member->contexts + member->context_count; context++) {
            struct member *owner = context->uuid && !same_text(context->uuid, home->uuid)
                                       ? *map_text(&owners, context->uuid)
                                       : NULL;
            // A rank that really works on several GPUs uses each of them a good deal.
            if (owner && owner->rank != member->rank && context->counts_as_held &&
                (!context->uses || context->uses * 10 < home->uses))
                FOUND(findings, stray_context, NULL, member, owner, context);
        }
    }
}
