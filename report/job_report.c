#include "report/job_report.h"

#include "analysis/profile.h"
#include "findings/detectors.h"
#include "report/findings_json.h"

// Each needs its rank's trace again, so later ones get no stack.
enum { MOST_EXPLAINED = 16 };

struct gathering {
    struct job_report *report;
    findings_visitor *visit;
    void *data;
    struct member_findings {
        struct member *member;
        unsigned kinds; // a bit for each
    } * members;
    size_t member_count;
};

static void take_process(const struct process *process, struct member *member, json_t *profile,
                         void *data)
{
    struct gathering *gathering = data;
    struct member_findings *entry = &gathering->members[gathering->member_count++];
    finding_list findings = find_findings(process);
    entry->member = member;
    each(finding, findings) {
        struct shared_finding *shared = &gathering->report->findings[finding->kind];
        shared->first =
            shared->first ?: finding_json(process, finding, process->pid, process->rank);
        // A stall depends on timing, and two runs of one build must not differ.
        if (!(entry->kinds >> finding->kind & 1) && finding->kind != FINDING_stalled)
            add_finding_to_profile(profile, finding_type(finding->kind).id);
        entry->kinds |= 1U << finding->kind;
    }
    if (gathering->visit)
        gathering->visit(process, &findings, gathering->data);
}

static struct member *member_with(const struct finding *finding)
{
    if (finding->kind == FINDING_stray_context)
        return finding->stray_context.member;
    return finding->kind == FINDING_fat_rank ? finding->fat_rank.member : finding->slow_rank.member;
}

static void take_job_finding(struct job_report *report, struct finding *finding)
{
    struct member *member = member_with(finding);
    void *mark = pool_mark();
    const struct process *process =
        finding->kind != FINDING_slow_rank && json_array_size(report->job_findings) < MOST_EXPLAINED
            ? reload_member(&report->job, member)
            : NULL;
    const struct call *call = process && finding->kind == FINDING_stray_context
                                  ? call_with_id(process, finding->stray_context.context->call)
                                  : NULL;
    finding->stack = call ? call->stack : NULL;
    json_t *json = finding_json(process, finding, member->pid, member->rank);
    pool_release(mark);

    struct shared_finding *shared = &report->findings[finding->kind];
    json_array_append_new(report->job_findings, json);
    shared->first = shared->first ?: json_incref(json);
    APPEND(shared->members, member);
}

struct job_report *gather_job_report(struct walk *walk, findings_visitor *visit, void *data)
{
    struct job_report *report = NEW(struct job_report);
    struct gathering gathering = {report, visit, data,
                                  pool_alloc(walk->run.files.count * sizeof *gathering.members)};
    report->job = gather_job(walk, take_process, &gathering);
    report->job_findings = json_array();
    finding_list job_findings = find_job_findings(&report->job);
    each(finding, job_findings)
        take_job_finding(report, finding);
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        for (size_t i = 0; i < gathering.member_count; i++)
            if (gathering.members[i].kinds >> kind & 1)
                APPEND(report->findings[kind].members, gathering.members[i].member);
        sort_by_rank(&report->findings[kind].members);
    }
    return report;
}

void release_job_report(struct job_report *report)
{
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        json_decref(report->findings[kind].first);
    json_decref(report->job_findings);
    release_job(&report->job);
}
