// A launch failed. Nothing tells a program that does not check.
#include "analysis/launch_groups.h"
#include "analysis/modules.h"
#include "analysis/stacks.h"
#include "binary/symbol_names.h"
#include "common/results.h"
#include "findings/finding.h"

static int64_t block_threads(const struct call *call)
{
    return threads_in((struct triple){true, 1, 1, 1}, call->block);
}

static enum refusal cause_of_refusal(const struct call *call)
{
    enum { DEFAULT_SHARED_LIMIT = 48 << 10 };
    if (block_threads(call) > MAX_BLOCK_THREADS)
        return BLOCK_TOO_LARGE;
    if (call->max_threads > 0 && block_threads(call) > call->max_threads)
        return TOO_MANY_REGISTERS;
    if (threads_in(call->grid, call->block) == 0)
        return NO_THREADS;
    return call->shared_bytes > DEFAULT_SHARED_LIMIT ? TOO_MUCH_SHARED : UNEXPLAINED_REFUSAL;
}

static bool found_no_image(const struct call *call)
{
    return call->result == RESULT_NO_IMAGE && call->class != CLASS_RUNTIME && call->stack;
}

static const struct image *image_used_by(const struct process *process, const struct call *call)
{
    return image_by_handle(process, call) ?: call->image;
}

static bool holds_kernel(const struct image *image, const struct kernel *kernel)
{
    each(symbol, image->kernels)
        if (same_text(without_signature(symbol->name), kernel->name))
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
static bool report_refusal(const struct process *process, finding_list *findings,
                           const struct call *call)
{
    const struct call *look_up = failed_look_up(process, call);
    if (look_up)
        FOUND(findings, launch_failed, NULL, call, NO_IMAGE, image_used_by(process, look_up));
    else
        FOUND(findings, launch_failed, NULL, call, cause_of_refusal(call), NULL,
              block_threads(call));
    return look_up;
}

// For when no launch was seen: none was made, or CUPTI was not there to show it.
static void report_missing_image(const struct process *process, finding_list *findings,
                                 const struct call *call)
{
    const struct image *image = image_used_by(process, call);
    const char *api = find_trigger(process, call).api;
    bool was_to_launch = strstr(api, "Launch") || strstr(api, "GetKernel");
    if (was_to_launch || !image || image->inspected) // large libraries probe their images this way
        FOUND(findings, launch_failed, NULL, call, NO_IMAGE, image, .was_to_launch = was_to_launch);
}

void find_launch_failed(const struct process *process, finding_list *findings)
{
    bool image_reported = false;
    each(call, process->failures)
        if (call->kernel && call->stack && call->result != RESULT_SHUTTING_DOWN)
            image_reported |= report_refusal(process, findings, call);
    each(call, process->failures)
        if (found_no_image(call) && !image_reported)
            report_missing_image(process, findings, call);
}
