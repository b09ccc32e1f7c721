// A page is the files under page/ and one JSON value, which their script draws.
#include <stdlib.h>

#include "analysis/job_summary.h"
#include "analysis/report_json.h"
#include "analysis/status.h"
#include "analysis/timeline.h"
#include "cli/render.h"

enum { MOST_DETAILED = 6, MOST_SPANS = 20000 };

extern const char page_text[];
__asm__(".pushsection .rodata\n"
        "page_text: .incbin \"" PAGE_FILE "\"\n"
        ".byte 0\n"
        ".popsection");

static void write_page(json_t *data, FILE *out)
{
    json_object_set_new(data, "version", json_text(CTXTRACE_VERSION));
    char *text = json_dumps(data, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    fprintf(out, "%s<script type=\"application/json\" id=\"data\">", page_text);
    // With no "<" in it, no name from a trace can end this element.
    for (const char *c = text; c && *c; c++) {
        if (*c == '<')
            fputs("\\u003c", out);
        else
            putc(*c, out);
    }
    fputs("</script><script>drawPage()</script>\n", out);
    free(text);
    json_decref(data);
}

// Thousands of launches share a stack, so a span holds only its place in this table.
struct stack_table {
    const struct process *process;
    json_t *stacks;
    struct map places;
};

static json_t *place_json(struct stack_table *table, struct stack *stack)
{
    size_t **place = (size_t **)map_text(&table->places, format("%p", (void *)stack));
    if (!*place) {
        *place = NEW(size_t);
        **place = json_array_size(table->stacks);
        json_array_append_new(table->stacks, stack_json(table->process, stack));
    }
    return json_count((int64_t) * *place);
}

static json_t *span_json(struct stack_table *table, const struct span *span)
{
    return JSON_OBJECT({"lane", json_text(span->lane)}, {"category", json_text(span->category)},
                       {"name", json_text(span->name)},
                       {"detail", span->detail ? json_text(span->detail) : NULL},
                       {"start", json_count(span->start)}, {"ns", json_count(span->ns)},
                       {"depth", json_count(span->depth)},
                       {"stack", span->stack ? place_json(table, span->stack) : NULL});
}

static int by_start(const void *a, const void *b)
{
    const struct span *first = a, *second = b;
    return COMPARE(first->start, second->start);
}

// The earliest spans of all lanes, still in drawing order.
static span_list earliest_spans(span_list spans)
{
    span_list sorted = {0}, kept = {0};
    each(span, spans)
        APPEND(sorted, span);
    if (sorted.count <= MOST_SPANS)
        return spans;
    SORT(sorted, by_start);
    each(span, spans)
        if (span->start < sorted.items[MOST_SPANS]->start)
            APPEND(kept, span);
    return kept;
}

static json_t *detailed_json(const struct job *job, const struct member *member)
{
    void *mark = pool_mark();
    struct process *process = reload_member(job, member);
    json_t *json = process ? process_json(process) : NULL;
    if (process) {
        struct findings findings = find_findings(process);
        struct stack_table table = {process, json_array()};
        span_list all = make_timeline(process), spans = earliest_spans(all);
        json_object_update_new(
            json, JSON_OBJECT({"label", json_text(process_label(process))},
                              {"state_text", json_text(state_text(process))},
                              {"findings",
                               JSON_ARRAY(finding, findings.list, finding_json(process, finding))},
                              {"spans", JSON_ARRAY(span, spans, span_json(&table, span))},
                              {"stacks", table.stacks},
                              {"spans_left_out", json_count((int64_t)(all.count - spans.count))}));
        release_process(process);
    }
    pool_release(mark);
    return json;
}

static json_t *row_json(const struct job *job, const struct member *member)
{
    json_t *row = json_pack("[o o o b]", json_count(member->rank), json_count(member->pid),
                            json_text(member->host), member->group != FIRST(job->groups));
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        json_array_append_new(row, json_milliseconds(member->phases[phase]));
    return row;
}

static json_t *job_finding_json(const struct job_finding *entry)
{
    json_t *json = json_copy(entry->finding);
    json_object_set_new(json, "members", json_text(members_text(&entry->members)));
    return json;
}

size_t render_html_report(struct walk *walk, FILE *out)
{
    struct job job = gather_job(walk, NULL, NULL);
    size_t count = job.members.count;
    bool is_job = count > 1 || (job.size > 1 && walk->rank == UNKNOWN && walk->pid == UNKNOWN);
    json_t *processes = json_array(), *overview = is_job ? job_json(&job) : json_null();
    each(group, job.groups)
        if (json_array_size(processes) < MOST_DETAILED)
            json_array_append_new(processes, detailed_json(&job, FIRST(group->members)));
    if (is_job)
        json_object_update_new(
            overview, JSON_OBJECT({"rows", JSON_ARRAY(member, job.members, row_json(&job, member))},
                                  {"findings",
                                   JSON_ARRAY(finding, job.findings, job_finding_json(finding))}));
    write_page(JSON_OBJECT({"processes", processes}, {"job", overview},
                           {"untraced", json_incref(walk->untraced)},
                           {"skipped", json_incref(walk->skipped)}),
               out);
    release_job(&job);
    return count;
}

void render_html_diff(const json_t *diff, FILE *out)
{
    write_page(JSON_OBJECT({"diff", json_incref((json_t *)diff)}), out);
}
