// libFuzzer's target. FUZZ_READER picks what the bytes are read as.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/baseline.h"
#include "analysis/diff.h"
#include "analysis/prediction.h"
#include "analysis/startup/samples.h"
#include "binary/depfile.h"
#include "binary/image.h"
#include "common/cubin.h"
#include "report/findings_json.h"
#include "report/inspection_json.h"
#include "report/job_json.h"
#include "report/job_report.h"
#include "report/process_json.h"
#include "report/startup_json.h"
#include "report/views/diff.h"
#include "report/views/inspection.h"
#include "report/views/job.h"
#include "report/views/ledgers.h"
#include "report/views/lists.h"
#include "report/views/memory.h"
#include "report/views/startup.h"
#include "report/views/summary.h"
#include "report/views/timeline.h"
#include "report/words/changes.h"

static void analyse(const struct process *process, const finding_list *findings, void *document)
{
    json_decref(process_json(process));
    json_decref(findings_json(process, findings));
    add_summary(document, process);
    add_launches(document, process);
    add_modules(document, process);
    add_ledgers(document, process);
    add_timeline(document, process);
    add_memory(document, process);
    add_memory_picture(document, process);
}

static int as_file(const uint8_t *bytes, size_t size)
{
    int fd = memfd_create("input", 0);
    if (write(fd, bytes, size) != (ssize_t)size)
        abort();
    return fd;
}

static void fuzz_binary(const uint8_t *bytes, size_t size)
{
    int fd = as_file(bytes, size);
    text_list paths = {0};
    APPEND(paths, format("/proc/self/fd/%d", fd));
    struct program program = {resolver_open(NULL, &(struct resolver_options){0})};
    const struct process *process =
        predict_process(program, &paths, &(struct gathering_options){0}, &(const char *){0});
    if (process) {
        json_t *document = new_document();
        add_inspection(document, process, SIZE_MAX);
        json_decref(document);
        json_decref(inspection_json(process));
    }
    resolver_close(program.resolver);
    close(fd);
}

static void fuzz_trace(const uint8_t *bytes, size_t size)
{
    int fd = as_file(bytes, size);
    struct walk walk = {.rank = UNKNOWN, .pid = UNKNOWN};
    APPEND(walk.run.files, format("/proc/self/fd/%d", fd));
    walk.loading =
        (struct load_options){resolver_open("/proc/self/none", &(struct resolver_options){0}),
                              size % 4 ? UNKNOWN : 150000000};
    json_t *document = new_document();
    struct job_report *report = gather_job_report(&walk, analyse, document);
    add_job(document, report);
    json_decref(document);
    json_t *baseline = make_baseline(&report->job), *diff = diff_baselines(baseline, baseline);
    if (json_array_size(json_object_get(diff, "changes")) ||
        json_array_size(json_object_get(diff, "increases")))
        abort(); // a run never differs from itself
    json_decref(job_json(&report->job));
    json_decref(diff);
    json_decref(baseline);
    release_job_report(report);
    resolver_close(walk.loading.resolver);
    close(fd);
}

static void fuzz_samples(const uint8_t *bytes, size_t size)
{
    int fd = as_file(bytes, size);
    text_list paths = {0};
    APPEND(paths, format("/proc/self/fd/%d", fd));
    struct resolver *resolver = resolver_open(NULL, &(struct resolver_options){.sysroot = "/none"});
    const struct account *account =
        make_account(load_tree(&paths, resolver, size % 4 ? UNKNOWN : 50000000));
    json_t *document = new_document();
    add_startup(document, account);
    add_time_tree(document, account);
    if (account)
        add_startup_pictures(document, account);
    json_decref(document);
    json_decref(startup_json(account));
    resolver_close(resolver);
    close(fd);
}

static void fuzz_cubin(const uint8_t *bytes, size_t size)
{
    struct buffer record = {0};
    describe_module(bytes, size, &record);
    buffer_free(&record);
    json_decref(describe_image(bytes, size, 90, IMAGE_SYMBOLS));
}

static void fuzz_baseline(const uint8_t *bytes, size_t size)
{
    static json_t *previous;
    json_t *baseline = json_loadb((const char *)bytes, size, 0, NULL);
    if (!accept_baseline(baseline)) {
        json_t *document = new_document(),
               *diff = worded_diff(diff_baselines(previous ?: baseline, baseline));
        add_diff(document, diff);
        json_decref(diff);
        json_decref(document);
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
    else if (same_text(reader, "samples"))
        fuzz_samples(bytes, size);
    else if (same_text(reader, "depfile"))
        parse_depfile(copy_span((const char *)bytes, size));
    else if (same_text(reader, "baseline"))
        fuzz_baseline(bytes, size);
    else if (same_text(reader, "binary"))
        fuzz_binary(bytes, size);
    else if (same_text(reader, "cubin"))
        fuzz_cubin(bytes, size);
    else
        json_decref(describe_image(bytes, size, size % 2 ? 75 : 90, IMAGE_SYMBOLS));
    pool_release(mark);
    return 0;
}
