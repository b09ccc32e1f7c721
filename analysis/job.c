#include "analysis/job.h"

#include "analysis/ledgers.h"
#include "analysis/libraries.h"
#include "analysis/modules.h"
#include "analysis/profile.h"
#include "analysis/stacks.h"

enum { MAX_GROUPS = 64 };
#define WINDING_DOWN_NS 1000000000

// The pool is released after each process, so what outlives one is kept here, or in JSON.
struct gathering {
    struct job job;
    member_visitor *visit;
    void *data;
    struct member *members;
    size_t member_count, group_count;
    struct group groups[MAX_GROUPS + 1];
    json_t *group_by_key;
};

static int64_t plus(int64_t sum, int64_t time)
{
    return time < 0 ? sum : (sum == UNKNOWN ? 0 : sum) + time;
}

// So that a slow file system makes no rank look slow.
static int64_t without_writing(const struct process *process, int64_t ns)
{
    if (ns <= 0 || process->write_ns <= 10000000)
        return ns;
    return ns > process->write_ns ? ns - process->write_ns : UNKNOWN;
}

static void time_phases(const struct process *process, int64_t phases[PHASE_COUNT])
{
    int64_t untimed;
    const struct call *first = first_cuda_call(process);
    phases[PHASE_BEFORE_CUDA] = first ? since_start(process, first->time) : UNKNOWN;
    phases[PHASE_CONSTRUCTORS] = total_constructor_time(process, &untimed);
    for (enum phase phase = PHASE_BEFORE_CUDA; phase <= PHASE_CONSTRUCTORS; phase++)
        phases[phase] = without_writing(process, phases[phase]);
    phases[PHASE_INIT] = process->init ? process->init->ns : UNKNOWN;
    phases[PHASE_CONTEXTS] = UNKNOWN;
    each(context, process->contexts)
        phases[PHASE_CONTEXTS] = plus(phases[PHASE_CONTEXTS], context->call->ns);
    phases[PHASE_MODULES] = process->images.count ? module_time(process) : UNKNOWN;
    phases[PHASE_WRITING] = process->write_ns;
}

static void join_group(struct gathering *gathering, struct member *member, json_t *profile)
{
    const struct job *job = &gathering->job;
    const char *key = behaviour_key(profile), *total;
    json_t *value;
    json_object_foreach(json_object_get(profile, "totals"), total, value) {
        const json_t *most = json_object_get(job->most, total);
        if (!most || json_is_null(value) ||
            (json_is_integer(most) && as_number(value) > as_number(most)))
            json_object_set(job->most, total, value);
    }
    if (!json_object_get(gathering->group_by_key, key) && gathering->group_count < MAX_GROUPS) {
        json_object_set_new_nocheck(gathering->group_by_key, key,
                                    json_integer((json_int_t)gathering->group_count));
        gathering->groups[gathering->group_count++].profile = json_incref(profile);
    }
    int64_t index = number_of(gathering->group_by_key, key);
    member->group = &gathering->groups[index == UNKNOWN ? MAX_GROUPS : index];
    // The lowest rank stands for its group, whatever the order of the files.
    if (index != UNKNOWN &&
        (!member->group->lowest || member->rank < member->group->lowest->rank)) {
        json_decref(member->group->profile);
        member->group->profile = json_incref(profile);
        member->group->lowest = member;
    }
    json_decref(profile);
}

static bool is_teardown(const struct call *call)
{
    return call->class == CLASS_TEARDOWN || call->class == CLASS_TOO_LATE ||
           call->class == CLASS_OTHER;
}

// A context that goes only as the process winds down was held for its whole work.
static bool was_released(const struct process *process, const struct context *context)
{
    bool cuda_went_on = process->folded.last_end > context->destroyed;
    each(call, process->calls)
        cuda_went_on |= call->time > context->destroyed && !is_teardown(call);
    each(other, process->contexts)
        cuda_went_on |= other->destroyed == UNKNOWN;
    bool lived_on = process->last_time - context->destroyed > WINDING_DOWN_NS;
    return context->destroyed != UNKNOWN && (cuda_went_on || lived_on);
}

static int64_t wall_time(const struct process *process, int64_t time)
{
    return process->started_us % (INT64_MAX / 4000) * 1000 + time;
}

static void keep_memory_steps(const struct process *process, const struct context *context,
                              struct held_context *held)
{
    enum { MOST_STEPS = 128 };
    each(other, process->contexts)
        if (other->device == context->device && other->call->id < context->call->id)
            return;
    step_list steps = memory_steps(process, context->device, MOST_STEPS);
    if (process->state != PROCESS_RUNNING)
        *APPEND(steps, NEW(struct memory_step)) = (struct memory_step){process->last_time, 0};
    held->steps = lasting_alloc(steps.count * sizeof *held->steps);
    each(step, steps)
        held->steps[held->step_count++] =
            (struct memory_step){wall_time(process, step->time), step->bytes};
}

static struct figure lasting_memory_figure(const struct process *process,
                                           struct memory_account account)
{
    struct figure figure = memory_figure(process, account.total);
    figure.why.detail = NULL;
    return figure;
}

static void add_member(const struct process *process, void *data)
{
    struct gathering *gathering = data;
    struct member *member = &gathering->members[gathering->member_count++];
    *member = (struct member){process->trace_path, lasting_copy(process->host), process->pid,
                              process->rank, .standing = standing_of(process)};
    member->contexts = lasting_alloc(process->contexts.count * sizeof *member->contexts);
    each(context, process->contexts) {
        struct held_context *held = &member->contexts[member->context_count++];
        *held = (struct held_context){lasting_copy(context->uuid),
                                      lasting_copy(context->gpu),
                                      context->memory,
                                      context->uses,
                                      context->call->id,
                                      !was_released(process, context)};
        keep_memory_steps(process, context, held);
    }
    member->gpu_at_ready = lasting_memory_figure(process, memory_at_ready(process, MEMORY_GPU));
    member->gpu_peak = lasting_memory_figure(process, memory_at_peak(process, MEMORY_GPU));
    time_phases(process, member->phases);
    member->longest_pause = without_writing(process, longest_pause(process));
    json_t *profile = make_profile(process);
    gathering->job.complete &= process->complete;
    if (process->size > gathering->job.size)
        gathering->job.size = process->size;
    if (gathering->visit)
        gathering->visit(process, member, profile, gathering->data);
    join_group(gathering, member, profile);
}

static int by_rank(const void *a, const void *b)
{
    const struct member *first = a, *second = b;
    return COMPARE((uint64_t)first->rank, (uint64_t)second->rank)
               ?: COMPARE(first->pid, second->pid);
}

void sort_by_rank(member_list *members)
{
    SORT(*members, by_rank);
}

static bool has_context(const struct group *group)
{
    return number_of(json_object_get(group->profile, "totals"), "contexts") > 0;
}

static int largest_group_first(const void *a, const void *b)
{
    const struct group *first = a, *second = b;
    int order = COMPARE(!first->profile, !second->profile);
    order = order ?: COMPARE(second->members.count, first->members.count);
    return order ?: COMPARE(has_context(second), has_context(first));
}

range_list missing_ranks(const struct job *job)
{
    range_list missing = {0};
    int64_t next = 0;
    if (job->walk->rank != UNKNOWN || job->walk->pid != UNKNOWN)
        return missing;
    each(member, job->members) {
        if (member->rank == UNKNOWN || member->rank >= job->size)
            continue;
        if (member->rank > next)
            *APPEND(missing, NEW(struct range)) = (struct range){next, member->rank - 1};
        next = member->rank + 1;
    }
    if (next < job->size)
        *APPEND(missing, NEW(struct range)) = (struct range){next, job->size - 1};
    return missing;
}

struct job gather_job(struct walk *walk, member_visitor *visit, void *data)
{
    struct gathering *gathering = NEW(struct gathering);
    *gathering =
        (struct gathering){{walk, .size = UNKNOWN, .complete = true, .most = json_object()},
                           visit,
                           data,
                           pool_alloc(walk->run.files.count * sizeof(struct member)),
                           .group_by_key = json_object()};
    walk_run(walk, add_member, gathering);
    json_decref(gathering->group_by_key);

    struct job job = gathering->job;
    for (size_t i = 0; i < gathering->member_count; i++)
        APPEND(job.members, &gathering->members[i]);
    sort_by_rank(&job.members);
    each(member, job.members) {
        if (!member->group->members.count)
            APPEND(job.groups, member->group);
        APPEND(member->group->members, member);
    }
    SORT(job.groups, largest_group_first);
    job.complete &= !has_omission(walk, UNREADABLE) && !has_omission(walk, UNTRACED) &&
                    !missing_ranks(&job).count;
    return job;
}

void release_job(struct job *job)
{
    each(group, job->groups)
        json_decref(group->profile);
    json_decref(job->most);
}

struct process *reload_member(const struct job *job, const struct member *member)
{
    struct load_options options = job->walk->loading;
    options.visitor = (struct folded_visitor){0};
    return analyse_trace(member->path, &options, &(const char *){0});
}
