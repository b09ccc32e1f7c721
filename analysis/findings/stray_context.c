// A rank works on one GPU, and also holds a context on the GPU where another rank works.
#include "analysis/job.h"
#include "analysis/report_json.h"
#include "analysis/stacks.h"
#include "util/units.h"

// Each needs its rank's trace again, so later ones get no stack.
enum { MOST_EXPLAINED = 16 };

// The busiest context, or of equals the last: a stray one is made before the rank picks its GPU.
static const struct held_context *home_of(const struct member *member)
{
    const struct held_context *home = NULL;
    for (const struct held_context *context = member->contexts;
         context < member->contexts + member->context_count; context++)
        home = context->uuid && (!home || context->uses >= home->uses) ? context : home;
    return home;
}

static const char *creation_text(const struct process *process, const struct call *call)
{
    const char *inside = NULL;
    const frame_list *frames = stack_frames(process, call->stack);
    each(frame, *frames)
        inside = frame->function && strstr(frame->function, "MPI_Init") ? frame->function : inside;
    return format(" It was made by %s%s%s, on thread %ld%s.", trigger_text(process, call),
                  inside ? ", inside " : "", inside ? strstr(inside, "MPI_Init") : "", call->tid,
                  call->tid == process->pid ? " (the main thread)" : "");
}

static void report(struct job *job, const struct member *member, const struct held_context *stray,
                   const struct member *owner, bool explain)
{
    void *mark = pool_mark();
    struct process *process = explain ? reload_member(job, member) : NULL;
    const struct call *call = process ? call_with_id(process, stray->call) : NULL;
    add_job_finding(
        job, "stray-context", member,
        format("Rank %ld holds a context on rank %ld's GPU (GPU-%.8s on %s) and works on another "
               "(inferred), which wastes %s there.%s",
               member->rank, owner->rank, stray->uuid, member->host,
               stray->memory == UNKNOWN ? "an unknown amount of memory" : size_text(stray->memory),
               call ? creation_text(process, call) : ""),
        "Select the rank's GPU before any other CUDA call, in every thread and before MPI_Init; or "
        "show each rank one GPU with CUDA_VISIBLE_DEVICES.",
        call ? stack_json(process, call->stack) : NULL);
    if (process)
        release_process(process);
    pool_release(mark);
}

void find_stray_context(struct job *job)
{
    struct map owners = {0};
    int reported = 0;
    each(member, job->members) {
        const struct held_context *home = member->rank == UNKNOWN ? NULL : home_of(member);
        if (home && !*map_text(&owners, home->uuid))
            *map_text(&owners, home->uuid) = member;
    }
    each(member, job->members) {
        const struct held_context *home = member->rank == UNKNOWN ? NULL : home_of(member);
        for (const struct held_context *context = member->contexts;
             home && context < member->contexts + member->context_count; context++) {
            const struct member *owner = context->uuid && !same_text(context->uuid, home->uuid)
                                             ? *map_text(&owners, context->uuid)
                                             : NULL;
            // A rank that really works on several GPUs uses each of them a good deal.
            if (owner && owner->rank != member->rank && context->counts_as_held &&
                (!context->uses || context->uses * 10 < home->uses))
                report(job, member, context, owner, reported++ < MOST_EXPLAINED);
        }
    }
}
