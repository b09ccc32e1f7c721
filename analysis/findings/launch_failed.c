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

static struct reason explain_geometry(const struct call *call)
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

static struct reason explain_refusal(const struct call *call)
{
    struct reason reason = explain_geometry(call);
    return (struct reason){join(result_meaning(call->result), "; ", reason.text), reason.fix};
}

static const char *unnoticed(const struct process *process)
{
    return process->state == PROCESS_EXITED && !process->status
               ? " The program still exited with status 0."
               : "";
}

static void report_launch(const struct process *process, struct findings *findings,
                          const struct call *call, const char *kernel, struct reason reason)
{
    struct trigger trigger = find_trigger(process, call);
    report_finding(findings,
                   format("%s, launched in %s, never ran: %s (error %ld).%s", kernel,
                          site_text(&trigger), reason.text, call->result, unnoticed(process)),
                   reason.fix, NULL);
}

static bool found_no_image(const struct call *call)
{
    return call->result == RESULT_NO_IMAGE && call->class != CLASS_RUNTIME && call->stack;
}

static const struct image *image_used_by(const struct process *process, const struct call *call)
{
    return image_by_handle(process, call) ?: call->image;
}

static struct reason explain_missing_image(const struct process *process, const struct image *image)
{
    return (struct reason){
        format("%s has code for %s, and this GPU is sm_%d",
               image && image->library ? library_name(image->library) : "its module",
               image && image->targets.count ? join_some(&image->targets, 8) : "other GPUs",
               gpu_architecture(process)),
        gencode_advice(process)};
}

static bool holds_kernel(const struct image *image, const struct kernel *kernel)
{
    each(symbol, image->kernels)
        if (same_text(without_signature(symbol->name), kernel_name(kernel)))
            return true;
    return false;
}

// The runtime gives up when it asks for the kernel. Under EAGER that is long before the launch.
static const struct call *failed_look_up(const struct process *process, const struct call *launch)
{
    const struct call *found = NULL;
    if (launch->result != RESULT_NO_IMAGE && launch->result != RESULT_INVALID_HANDLE)
        return NULL;
    each(call, process->failures) {
        if (call->id > launch->id)
            break;
        if (!found_no_image(call))
            continue;
        const struct image *image = image_used_by(process, call);
        if (image && holds_kernel(image, launch->kernel))
            return call;
        if (launch->result == RESULT_NO_IMAGE && call->tid == launch->tid)
            found = call;
    }
    return found;
}

// Says whether its module had no image for this GPU.
static bool report_refusal(const struct process *process, struct findings *findings,
                           const struct call *call)
{
    const struct call *look_up = failed_look_up(process, call);
    struct reason reason = look_up ? explain_missing_image(process, image_used_by(process, look_up))
                                   : explain_refusal(call);
    report_launch(process, findings, call,
                  format("%s%s", short_name(kernel_name(call->kernel)),
                         geometry_text(call->grid, call->block)),
                  reason);
    return look_up;
}

// For when no launch was seen: none was made, or CUPTI was not there to show it.
static void report_missing_image(const struct process *process, struct findings *findings,
                                 const struct call *call)
{
    const struct image *image = image_used_by(process, call);
    struct reason reason = explain_missing_image(process, image);
    const char *api = find_trigger(process, call).api,
               *kernel = call->symbol ? short_name(readable_name(call->symbol)) : NULL;
    if (strstr(api, "Launch") || strstr(api, "GetKernel"))
        report_launch(process, findings, call, kernel ?: "A kernel", reason);
    else if (!image || image->inspected) // large libraries probe their images this way
        report_finding(findings,
                       format("%s could not load %s: %s (error %ld).%s",
                              trigger_text(process, call), kernel ?: "a module's kernels",
                              reason.text, call->result, unnoticed(process)),
                       reason.fix, NULL);
}

void find_launch_failed(struct process *process, struct findings *findings)
{
    bool image_reported = false;
    each(call, process->failures)
        if (call->kernel && call->stack && call->result != RESULT_SHUTTING_DOWN)
            image_reported |= report_refusal(process, findings, call);
    each(call, process->failures)
        if (found_no_image(call) && !image_reported)
            report_missing_image(process, findings, call);
}
