#include "report/layout/perfetto.h"

#include "analysis/load/reader.h"
#include "report/startup_timeline.h"
#include "report/timeline.h"
#include "report/words/process.h"

struct output {
    FILE *out;
    int64_t origin_us, processes, threads, events;
    const char *trace_path; // of the process that is being written
    int64_t offset;
    json_t *later_lanes; // for each lane, a [thread, end] for each track of its folded spans
};

// There may be millions of events, and nearly all their texts need no escapes.
static void write_text(FILE *out, const char *before, const char *text)
{
    const char *c = text;
    while (*c >= ' ' && *c <= '~' && *c != '"' && *c != '\\')
        c++;
    fputs_unlocked(before, out);
    if (*c) {
        write_json(json_text(text), out);
        return;
    }
    putc_unlocked('"', out);
    fwrite_unlocked(text, 1, c - text, out);
    putc_unlocked('"', out);
}

static const char *separator(struct output *output)
{
    return output->events++ ? ",\n" : "\n";
}

static void write_name(struct output *output, const char *what, const char *name)
{
    fprintf(output->out, "%s{\"ph\":\"M\",\"pid\":%ld,\"tid\":%ld,\"name\":\"%s\"",
            separator(output), output->processes, output->threads, what);
    write_text(output->out, ",\"args\":{\"name\":", name);
    fputs("}}", output->out);
}

static int64_t new_thread(struct output *output, const char *lane)
{
    output->threads++;
    write_name(output, "thread_name", lane);
    return output->threads;
}

// Perfetto reads microseconds as a double and cuts that down to nanoseconds. Without the extra
// digit some times lose one, which can break the nesting.
static void write_span(struct output *output, int64_t thread, const struct span *span)
{
    int64_t start = output->offset + span->start;
    fprintf(output->out,
            "%s{\"ph\":\"X\",\"pid\":%ld,\"tid\":%ld,\"ts\":%ld.%03ld1,\"dur\":%ld.%03ld1",
            separator(output), output->processes, thread, start / 1000, start % 1000,
            span->ns / 1000, span->ns % 1000);
    write_text(output->out, ",\"name\":", span->name);
    write_text(output->out, ",\"cat\":", span->category);
    if (span->detail)
        write_text(output->out, ",\"args\":{\"detail\":", span->detail);
    fputs_unlocked(span->detail ? "}}" : "}", output->out);
}

static void enter_process(struct output *output, const struct process *process)
{
    if (output->trace_path == process->trace_path)
        return;
    int64_t start_us = process->started_us - output->origin_us;
    output->trace_path = process->trace_path;
    output->offset = (start_us > 0 && start_us < INT64_MAX / 4000 ? start_us * 1000 : 0) +
                     (process->forked_at > 0 ? process->forked_at : 0);
    output->processes++; // real pids repeat from host to host
    json_object_clear(output->later_lanes);
    write_name(output, "process_name",
               format("%s on %s", process_label(standing_of(process)), process->host));
}

// Folded spans cannot be sorted, so each goes to the first track that is free by then.
static void write_later_span(struct output *output, const struct span *span)
{
    json_t *tracks = json_object_get(output->later_lanes, span->lane)
                         ?: member_or_new(output->later_lanes, span->lane, json_array());
    size_t count = json_array_size(tracks), index = 0;
    while (index < count && span->ns &&
           as_number(json_array_get(json_array_get(tracks, index), 1)) > span->start)
        index++;
    if (index == count) {
        const char *name =
            join(format("%s, later", span->lane), " ", count ? format("(%zu)", count + 1) : NULL);
        json_array_append_new(tracks, json_pack("[Ii]", (json_int_t)new_thread(output, name), 0));
    }
    json_t *track = json_array_get(tracks, index);
    if (span->ns)
        json_integer_set(json_array_get(track, 1), span->start + span->ns);
    write_span(output, as_number(json_array_get(track, 0)), span);
}

static void write_later_spans(struct output *output, const struct process *process, span_list spans)
{
    enter_process(output, process);
    each(span, spans)
        write_later_span(output, span);
}

static void write_folded_call(const struct process *process, const struct call *call, void *data)
{
    void *mark = pool_mark();
    write_later_spans(data, process, spans_of_call(process, call));
    pool_release(mark);
}

static void write_folded_launch(const struct process *process, const struct internal_launch *launch,
                                void *data)
{
    void *mark = pool_mark();
    write_later_spans(data, process, spans_of_launch(process, launch));
    pool_release(mark);
}

static void write_spans(struct output *output, span_list spans)
{
    const char *lane = NULL;
    each(span, spans) {
        if (!same_text(lane, span->lane))
            new_thread(output, span->lane);
        lane = span->lane;
        write_span(output, output->threads, span);
    }
}

static void write_process(const struct process *process, void *data)
{
    enter_process(data, process);
    write_spans(data, make_timeline(process));
}

static void write_account(struct output *output, const struct account *account)
{
    output->offset = (account->tree->origin_us - output->origin_us) % (INT64_MAX / 4000) * 1000;
    output->processes++;
    write_name(output, "process_name", "start-up, sampled");
    write_spans(output, make_tree_timeline(account, 0, SIZE_MAX));
}

size_t write_perfetto(struct walk *walk, FILE *out)
{
    // No thread gets a process's number.
    struct output output = {out, INT64_MAX / 2, .threads = 1 << 24, .later_lanes = json_object()};
    each(path, walk->run.files) {
        struct process_record process;
        if (!read_process_record(path, &process) && value_of(process.started_us) < output.origin_us)
            output.origin_us = value_of(process.started_us);
    }
    load_samples(walk);
    if (walk->tree && walk->tree->origin_us < output.origin_us)
        output.origin_us = walk->tree->origin_us;
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", out);
    walk->loading.visitor =
        (struct folded_visitor){write_folded_call, write_folded_launch, &output};
    size_t count = walk_run(walk, write_process, &output);
    walk->loading.visitor = (struct folded_visitor){0};
    if (walk->tree)
        write_account(&output, make_account(walk->tree));
    fputs("\n]}\n", out);
    json_decref(output.later_lanes);
    return count;
}
