// libFuzzer's target. FUZZ_READER picks what the bytes are read as.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/diff.h"
#include "analysis/job_summary.h"
#include "analysis/report_json.h"
#include "analysis/timeline.h"
#include "symbols/depfile.h"
#include "symbols/image.h"
#include "trace/cubin.h"

static void analyse(struct process *process, const struct findings *findings, void *data)
{
    (void)findings, (void)data;
    json_decref(process_json(process));
    make_timeline(process);
}

static void fuzz_trace(const uint8_t *bytes, size_t size)
{
    int fd = memfd_create("trace", 0);
    struct walk walk = {.rank = UNKNOWN, .pid = UNKNOWN};
    if (write(fd, bytes, size) != (ssize_t)size)
        abort();
    APPEND(walk.run.files, format("/proc/self/fd/%d", fd));
    walk.loading =
        (struct load_options){resolver_open("/proc/self/none", &(struct resolver_options){0}),
                              size % 4 ? UNKNOWN : 150000000};
    struct job job = gather_job(&walk, analyse, NULL);
    json_t *baseline = make_baseline(&job), *diff = diff_baselines(baseline, baseline);
    if (json_array_size(json_object_get(diff, "changes")) ||
        json_array_size(json_object_get(diff, "increases")))
        abort(); // a run never differs from itself
    json_decref(job_json(&job));
    json_decref(diff);
    json_decref(baseline);
    release_job(&job);
    resolver_close(walk.loading.resolver);
    release_walk(&walk);
    close(fd);
}

static void fuzz_cubin(const uint8_t *bytes, size_t size)
{
    struct buffer record = {0};
    put_cubin(&record, bytes, size);
    buffer_free(&record);
    json_decref(describe_image(bytes, size, 90, true));
}

static void fuzz_baseline(const uint8_t *bytes, size_t size)
{
    static json_t *previous;
    json_t *baseline = json_loadb((const char *)bytes, size, 0, NULL);
    if (!check_baseline(baseline)) {
        json_decref(diff_baselines(previous ?: baseline, baseline));
        previous = previous ?: json_incref(baseline);
    }
    json_decref(baseline);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *reader = getenv("FUZZ_READER");
    void *mark = pool_mark();
    if (same_text(reader, "trace"))
        fuzz_trace(bytes, size);
    else if (same_text(reader, "depfile"))
        parse_depfile(copy_span((const char *)bytes, size));
    else if (same_text(reader, "baseline"))
        fuzz_baseline(bytes, size);
    else if (same_text(reader, "cubin"))
        fuzz_cubin(bytes, size);
    else
        json_decref(describe_image(bytes, size, size % 2 ? 75 : 90, true));
    pool_release(mark);
    return 0;
}
