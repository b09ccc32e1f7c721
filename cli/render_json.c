// Writes each process as it is read, so that a large job never sits in memory whole.
#include "cli/process_json.h"
#include "cli/render.h"

struct document {
    FILE *out;
    size_t processes;
    json_t *findings;
};

static void write_process(struct process *process, void *data)
{
    struct document *document = data;
    fputs(document->processes++ ? ",\n" : "{\"format\": 1,\n\"processes\": [\n", document->out);
    write_json(process_json(process), document->out);
    struct findings findings = find_findings(process);
    each(finding, findings.list)
        json_array_append_new(document->findings, finding_json(process, finding));
}

size_t render_json(struct walk *walk, FILE *out)
{
    struct document document = {out, 0, json_array()};
    if (!walk_run(walk, write_process, &document)) {
        json_decref(document.findings);
        return 0;
    }
    fputs("],\n\"findings\": ", out);
    write_json(document.findings, out);
    fputs(",\n\"skipped\": ", out);
    write_json(json_incref(walk->skipped), out);
    fputs(",\n\"note\": ", out);
    write_json(json_text(walk->run.note), out);
    fputs("}\n", out);
    return document.processes;
}
