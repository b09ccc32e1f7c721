#include "report/json_report.h"

#include <err.h>
#include <stdlib.h>

#include "report/findings_json.h"
#include "report/job_json.h"
#include "report/job_report.h"
#include "report/process_json.h"
#include "report/startup_json.h"
#include "report/words/process.h"

// The elements of an array that is written later.
struct spool {
    FILE *file;
    size_t count;
};

struct output {
    FILE *out;
    size_t processes;
    struct spool findings, folded_launches;
};

static void spool_element(struct spool *spool, json_t *element)
{
    spool->file = spool->file ?: tmpfile();
    if (!spool->file)
        err(EXIT_TROUBLE, "cannot create a temporary file");
    fputs(spool->count++ ? ",\n" : "\n", spool->file);
    write_json(element, spool->file);
}

static void empty_spool(struct spool *spool, FILE *out)
{
    char chunk[BUFSIZ];
    if (!spool->file)
        return;
    if (ferror(spool->file) || fseek(spool->file, 0, SEEK_SET) != 0)
        err(EXIT_TROUBLE, "cannot write a temporary file");
    for (size_t length; (length = fread(chunk, 1, sizeof chunk, spool->file));)
        fwrite(chunk, 1, length, out);
    fclose(spool->file);
    *spool = (struct spool){0};
}

static void take_folded_launch(const struct process *process, const struct internal_launch *launch,
                               void *data)
{
    (void)process;
    void *mark = pool_mark();
    spool_element(&((struct output *)data)->folded_launches, internal_launch_json(launch));
    pool_release(mark);
}

static void write_process(const struct process *process, const finding_list *findings, void *data)
{
    struct output *output = data;
    json_t *members = process_json(process), *worded = findings_json(process, findings);
    fputs(output->processes++ ? ",\n{" : "\n{", output->out);
    json_dumpf(members, output->out, JSON_FOR_READING | JSON_EMBED);
    fputs(",\"internal_launches\": [", output->out);
    size_t count = 0;
    each(launch, process->internal) {
        fputs(count++ ? ",\n" : "\n", output->out);
        write_json(internal_launch_json(launch), output->out);
    }
    fputs(count && output->folded_launches.count ? "," : "", output->out);
    empty_spool(&output->folded_launches, output->out);
    fputs("]}", output->out);
    each_element(finding, worded)
        spool_element(&output->findings, json_incref(finding));
    json_decref(members);
    json_decref(worded);
}

static void write_member(FILE *out, const char *key, json_t *value)
{
    fprintf(out, ",\n\"%s\": ", key);
    write_json(value, out);
}

size_t write_json_report(struct walk *walk, FILE *out)
{
    char *findings = NULL;
    struct output output = {out, .findings.file = open_memstream(&findings, &(size_t){0})};
    fputs("{\"format\": 1,\n\"processes\": [", out);
    walk->loading.visitor = (struct folded_visitor){.launch = take_folded_launch, .data = &output};
    struct job_report *report = gather_job_report(walk, write_process, &output);
    walk->loading.visitor = (struct folded_visitor){0};
    each_element(finding, report->job_findings)
        spool_element(&output.findings, json_incref(finding));
    const struct account *account = make_account(walk->tree);
    json_t *startup_findings = startup_findings_json(account);
    each_element(finding, startup_findings)
        spool_element(&output.findings, json_incref(finding));
    json_decref(startup_findings);
    fclose(output.findings.file);
    fprintf(out, "],\n\"findings\": [%s]", findings);
    free(findings);
    const struct job *job = &report->job;
    text_list untraced = omission_texts(walk, UNTRACED), skipped = omission_texts(walk, UNREADABLE);
    write_member(out, "startup", startup_json(account));
    write_member(out, "job", job->members.count > 1 || job->size > 1 ? job_json(job) : json_null());
    write_member(out, "untraced", texts_json(&untraced));
    write_member(out, "skipped", texts_json(&skipped));
    write_member(out, "note", json_text(choice_text(&walk->run)));
    fputs("}\n", out);
    release_job_report(report);
    return output.processes;
}
