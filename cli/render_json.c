// Writes each process as it is read, so that a large job never sits in memory whole.
#include <stdlib.h>

#include "analysis/report_json.h"
#include "cli/render.h"

struct document {
    FILE *out;
    size_t processes;
    FILE *findings; // as text, which is a tenth the size of the objects
    size_t finding_count;
};

static void write_finding(struct document *document, json_t *finding)
{
    fputs(document->finding_count++ ? ",\n" : "\n", document->findings);
    write_json(finding, document->findings);
}

static void write_process(struct process *process, const struct findings *findings, void *data)
{
    struct document *document = data;
    fputs(document->processes++ ? ",\n" : "\n", document->out);
    write_json(process_json(process), document->out);
    each(finding, findings->list)
        write_finding(document, finding_json(process, finding));
}

static void write_member(FILE *out, const char *key, json_t *value)
{
    fprintf(out, ",\n\"%s\": ", key);
    write_json(value, out);
}

size_t render_json(struct walk *walk, FILE *out)
{
    char *findings = NULL;
    struct document document = {out, 0, open_memstream(&findings, &(size_t){0})};
    fputs("{\"format\": 1,\n\"processes\": [", out);
    struct job job = gather_job(walk, write_process, &document);
    each_element(finding, job.job_findings) write_finding(&document, json_incref(finding));
    fclose(document.findings);
    fprintf(out, "],\n\"findings\": [%s]", findings);
    free(findings);
    write_member(out, "job", job.members.count > 1 || job.size > 1 ? job_json(&job) : json_null());
    write_member(out, "untraced", json_incref(walk->untraced));
    write_member(out, "skipped", json_incref(walk->skipped));
    write_member(out, "note", json_text(walk->run.note));
    fputs("}\n", out);
    release_job(&job);
    return document.processes;
}
