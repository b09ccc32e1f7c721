// Chrome's trace event format, which Perfetto opens: a process for each rank, a thread for each
// lane.
#include "analysis/status.h"
#include "analysis/timeline.h"
#include "cli/render.h"
#include "trace/reader.h"

struct output {
    FILE *out;
    int64_t origin_us, processes, threads, events;
};

static void write_event(struct output *output, const char *members, json_t *rest)
{
    fprintf(output->out, "%s\n{%s,", output->events++ ? "," : "", members);
    json_dumpf(rest, output->out, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_EMBED);
    fputc('}', output->out);
    json_decref(rest);
}

static void write_name(struct output *output, const char *what, const char *name)
{
    write_event(
        output, format("\"ph\":\"M\",\"pid\":%ld,\"tid\":%ld", output->processes, output->threads),
        JSON_OBJECT({"name", json_text(what)}, {"args", JSON_OBJECT({"name", json_text(name)})}));
}

// Perfetto reads a double and cuts it down to nanoseconds. Without the extra digit some times lose
// one, which can break the nesting.
static const char *microseconds(int64_t nanoseconds)
{
    return format("%ld.%03ld1", nanoseconds / 1000, nanoseconds % 1000);
}

static void write_process(struct process *process, void *data)
{
    struct output *output = data;
    int64_t start_us = process->started_us - output->origin_us;
    int64_t offset = (start_us > 0 && start_us < INT64_MAX / 4000 ? start_us * 1000 : 0) +
                     (process->forked_at > 0 ? process->forked_at : 0);
    const char *lane = NULL;
    output->processes++; // real pids repeat from host to host
    output->threads++;
    write_name(output, "process_name", format("%s on %s", process_label(process), process->host));
    span_list spans = make_timeline(process);
    each(span, spans) {
        if (!same_text(lane, span->lane)) {
            output->threads += lane != NULL;
            write_name(output, "thread_name", lane = span->lane);
        }
        write_event(
            output,
            format("\"ph\":\"X\",\"pid\":%ld,\"tid\":%ld,\"ts\":%s,\"dur\":%s", output->processes,
                   output->threads, microseconds(offset + span->start), microseconds(span->ns)),
            JSON_OBJECT(
                {"name", json_text(span->name)}, {"cat", json_text(span->category)},
                {"args", JSON_OBJECT({"detail", span->detail ? json_text(span->detail) : NULL})}));
    }
}

static bool find_earliest(enum record_kind kind, const json_t *header, void *data)
{
    (void)kind;
    int64_t *earliest = data;
    *earliest =
        number_of(header, "started_us") < *earliest ? number_of(header, "started_us") : *earliest;
    return false;
}

size_t render_perfetto(struct walk *walk, FILE *out)
{
    struct output output = {out, INT64_MAX / 2,
                            .threads = 1 << 24}; // no thread gets a process's number
    each(path, walk->run.files)
        read_trace_file(path, find_earliest, &output.origin_us);
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", out);
    size_t count = walk_run(walk, write_process, &output);
    fputs("\n]}\n", out);
    return count;
}
