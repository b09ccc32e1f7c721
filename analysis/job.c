#include "analysis/job.h"

#include <stdlib.h>

#include "analysis/job_summary.h"
#include "analysis/launches.h"
#include "analysis/libraries.h"
#include "analysis/modules.h"
#include "analysis/profile.h"
#include "analysis/report_json.h"
#include "analysis/stacks.h"
#include "analysis/status.h"

enum { MAX_GROUPS = 64 };

const char *const phase_labels[PHASE_COUNT] = {
#define X(name, label) label,
    PHASES(X)
#undef X
};

// The pool is released after each process, so what outlives one is kept here, or in JSON.
struct gathering {
    job_visitor *visit;
    void *data;
    struct member *members;
    size_t member_count, group_count;
    struct group groups[MAX_GROUPS + 1];
    json_t *group_by_key, *texts, *findings;
};

static const char *lasting(const struct gathering *gathering, const char *text)
{
    if (text && !json_object_get(gathering->texts, text))
        json_object_set_new_nocheck(gathering->texts, text, json_string_nocheck(text));
    return json_string_value(json_object_get(gathering->texts, text));
}

static int64_t plus(int64_t sum, int64_t time)
{
    return time < 0 ? sum : (sum == UNKNOWN ? 0 : sum) + time;
}

// The trace's own writes are taken out, so that a slow file system makes no rank look slow.
static void time_phases(const struct process *process, int64_t phases[PHASE_COUNT])
{
    int64_t untimed, writing = process->write_ns > 0 ? process->write_ns : 0;
    const struct call *first = first_cuda_call(process);
    phases[PHASE_BEFORE_CUDA] = first ? since_start(process, first->time) : UNKNOWN;
    phases[PHASE_CONSTRUCTORS] = total_constructor_time(process, &untimed);
    for (enum phase phase = PHASE_BEFORE_CUDA; phase <= PHASE_CONSTRUCTORS; phase++)
        if (phases[phase] > 0 && writing > 10000000)
            phases[phase] = phases[phase] > writing ? phases[phase] - writing : UNKNOWN;
    phases[PHASE_INIT] = process->init ? process->init->ns : UNKNOWN;
    phases[PHASE_CONTEXTS] = UNKNOWN;
    each(context, process->contexts)
        phases[PHASE_CONTEXTS] = plus(phases[PHASE_CONTEXTS], context->call->ns);
    phases[PHASE_MODULES] = process->images.count ? module_time(process) : UNKNOWN;
    phases[PHASE_WRITING] = process->write_ns;
}

static void join_group(struct job *job, struct member *member, json_t *profile)
{
    struct gathering *gathering = job->gathering;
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

static void note_finding(const struct job *job, const char *id, const struct member *member,
                         json_t *finding)
{
    json_t *entry = member_or_new(job->gathering->findings, id, json_object()),
           *members = member_or_new(entry, "members", json_array());
    json_int_t index = member - job->gathering->members;
    if (finding && !json_object_get(entry, "finding"))
        json_object_set(entry, "finding", finding);
    if (as_number(json_array_get(members, json_array_size(members) - 1)) != index)
        json_array_append_new(members, json_integer(index));
    json_decref(finding);
}

static bool was_replaced(const struct process *process, const struct context *context)
{
    return context->destroyed != UNKNOWN &&
           process->contexts.items[process->contexts.count - 1]->call->time > context->destroyed;
}

static const char *trouble_of(const struct process *process)
{
    bool fine = process->state == PROCESS_REPLACED ||
                (process->state == PROCESS_EXITED && !process->status);
    return process->damaged_lines ? "its trace is damaged" : fine ? NULL : state_text(process);
}

static void add_member(struct process *process, void *data)
{
    struct job *job = data;
    struct gathering *gathering = job->gathering;
    struct member *member = &gathering->members[gathering->member_count++];
    *member = (struct member){process->trace_path,
                              lasting(gathering, process->host),
                              lasting(gathering, program_name(process)),
                              lasting(gathering, trouble_of(process)),
                              process->pid,
                              process->rank};
    member->contexts = calloc(process->contexts.count + 1, sizeof *member->contexts);
    each(context, process->contexts)
        if (member->contexts)
            member->contexts[member->context_count++] =
                (struct held_context){lasting(gathering, context->uuid),
                                      lasting(gathering, context->gpu),
                                      context->memory,
                                      uses_of(process, context),
                                      context->call->id,
                                      !was_replaced(process, context)};
    time_phases(process, member->phases);
    join_group(job, member, make_profile(process));
    job->complete &= process->complete;
    job->size = process->size > job->size ? process->size : job->size;

    struct findings findings = find_findings(process);
    each(finding, findings.list)
        note_finding(job, finding->id, member,
                     json_object_get(gathering->findings, finding->id)
                         ? NULL
                         : finding_json(process, finding));
    if (gathering->visit)
        gathering->visit(process, &findings, gathering->data);
}

static int by_rank(const void *a, const void *b)
{
    const struct member *first = a, *second = b;
    return COMPARE((uint64_t)first->rank, (uint64_t)second->rank)
               ?: COMPARE(first->pid, second->pid);
}

static int largest_group_first(const void *a, const void *b)
{
    const struct group *first = a, *second = b;
    return COMPARE(!first->profile, !second->profile) ?: COMPARE(second->members.count, first->members.count)
        ?: COMPARE(as_number(json_object_get(json_object_get(second->profile, "totals"), "contexts")) > 0, as_number(json_object_get(json_object_get(first->profile, "totals"), "contexts")) > 0);
}

static void list_findings(struct job *job)
{
    const char *id;
    json_t *entry;
    json_object_foreach(job->gathering->findings, id, entry) {
        struct job_finding *finding = APPEND(job->findings, NEW(struct job_finding));
        const json_t *indexes = json_object_get(entry, "members");
        finding->finding = json_object_get(entry, "finding");
        each_element(index, indexes)
            APPEND(finding->members, &job->gathering->members[json_integer_value(index)]);
        SORT(finding->members, by_rank);
    }
}

struct job gather_job(struct walk *walk, job_visitor *visit, void *data)
{
    struct gathering *gathering = NEW(struct gathering);
    *gathering = (struct gathering){visit,
                                    data,
                                    pool_alloc(walk->run.files.count * sizeof(struct member)),
                                    .group_by_key = json_object(),
                                    .texts = json_object(),
                                    .findings = json_object()};
    struct job job = {walk,
                      .size = UNKNOWN,
                      .complete = true,
                      .most = json_object(),
                      .job_findings = json_array(),
                      .gathering = gathering};
    walk_run(walk, add_member, &job);

    for (size_t i = 0; i < gathering->member_count; i++)
        APPEND(job.members, &gathering->members[i]);
    SORT(job.members, by_rank);
    each(member, job.members) {
        if (!member->group->members.count)
            APPEND(job.groups, member->group);
        APPEND(member->group->members, member);
    }
    SORT(job.groups, largest_group_first);
    find_stray_context(&job);
    find_slow_rank(&job);
    list_findings(&job);
    job.complete &=
        !json_array_size(walk->skipped) && !json_array_size(walk->untraced) && !missing_ranks(&job);
    return job;
}

void release_job(struct job *job)
{
    each(member, job->members)
        free(member->contexts);
    each(group, job->groups)
        json_decref(group->profile);
    json_decref(job->most);
    json_decref(job->job_findings);
    json_decref(job->gathering->group_by_key);
    json_decref(job->gathering->texts);
    json_decref(job->gathering->findings);
}

struct process *reload_member(const struct job *job, const struct member *member)
{
    return load_process(member->path, &job->walk->loading, &(const char *){0});
}

void add_job_finding(struct job *job, const char *id, const struct member *member,
                     const char *message, const char *fix, json_t *stack)
{
    struct finding finding = {id, finding_kind_named(id).severity, message, fix};
    json_t *json =
        finding_json(&(struct process){.pid = member->pid, .rank = member->rank}, &finding);
    json_object_set_new(json, "stack", stack ?: json_array());
    json_array_append(job->job_findings, json);
    note_finding(job, id, member, json);
}
