// A launch failed. Nothing tells a program that does not check.
#include "analysis/findings.h"
#include "analysis/launches.h"
#include "analysis/libraries.h"
#include "analysis/modules.h"
#include "analysis/stacks.h"
#include "symbols/names.h"
#include "trace/results.h"
#include "util/units.h"

struct reason {
    const char *text, *fix;
};

static struct reason explain_refusal(const struct call *call)
{
    enum { MAX_THREADS = 1024, DEFAULT_SHARED_LIMIT = 48 << 10 };
    int64_t threads = call->block[0] < 0
                          ? UNKNOWN
                          : (int64_t)((uint64_t)call->block[0] * call->block[1] * call->block[2]);
    if (threads > MAX_THREADS)
        return (struct reason){
            format("a block has %ld threads, and the most is %d", threads, MAX_THREADS),
            "Use more blocks of fewer threads."};
    if (call->max_threads > 0 && threads > call->max_threads)
        return (struct reason){
            format("with %ld registers a thread, a block can have %ld threads, not %ld",
                   call->registers, call->max_threads, threads),
            "Use smaller blocks, or cap the registers with __launch_bounds__."};
    if (threads_of(call) == 0)
        return (struct reason){"the grid or the block is empty",
                               "Skip the launch when there is no work."};
    if (call->shared_bytes > DEFAULT_SHARED_LIMIT)
        return (struct reason){
            format("it asks for %s of shared memory", size_text(call->shared_bytes)),
            "Ask for less, or raise cudaFuncAttributeMaxDynamicSharedMemorySize."};
    return (struct reason){NULL, "Check cudaGetLastError after the launch."};
}

static const char *unnoticed(const struct process *process)
{
    return process->state == PROCESS_EXITED && !process->status
               ? " The program still exited with status 0."
               : "";
}

static void report_refusal(const struct process *process, struct findings *findings,
                           const struct call *call)
{
    struct reason reason = explain_refusal(call);
    struct trigger trigger = find_trigger(process, call);
    report_finding(findings,
                   format("%s%s, launched in %s, never ran: %s (error %ld).%s",
                          short_name(kernel_name(call->kernel)),
                          geometry_text(call->grid, call->block), site_text(&trigger),
                          join(result_meaning(call->result), "; ", reason.text), call->result,
                          unnoticed(process)),
                   reason.fix, NULL);
}

// The runtime gives up when it asks for the kernel, so the driver sees no launch.
static void report_missing_image(const struct process *process, struct findings *findings,
                                 const struct call *call)
{
    const struct image *image = call->image;
    each(candidate, process->images)
        image = call->handle && candidate->load->handle == call->handle ? candidate : image;
    struct trigger trigger = find_trigger(process, call);
    if (!strstr(trigger.api, "Launch") && !strstr(trigger.api, "GetKernel") && image &&
        !image->inspected)
        return; // libraries probe their images this way
    report_finding(
        findings,
        format("%s, launched in %s, never ran: %s has code for %s, and this GPU is sm_%d (error "
               "209).%s",
               call->symbol ? short_name(readable_name(call->symbol)) : "A kernel",
               site_text(&trigger),
               image && image->library ? library_name(image->library) : "its module",
               image && image->targets.count ? join_some(&image->targets, 8) : "other GPUs",
               gpu_architecture(process), unnoticed(process)),
        gencode_advice(process), NULL);
}

void find_launch_failed(struct process *process, struct findings *findings)
{
    each(call, process->failures) {
        if (!call->stack || call->class == CLASS_RUNTIME)
            continue;
        if (call->result == RESULT_NO_IMAGE)
            report_missing_image(process, findings, call);
        else if (call->kernel && call->result != RESULT_SHUTTING_DOWN)
            report_refusal(process, findings, call);
    }
}
