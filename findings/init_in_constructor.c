// CUDA is used from a static constructor, or from a destructor after the driver has shut down.
#include "analysis/driver_state.h"
#include "analysis/stacks.h"
#include "common/results.h"
#include "findings/finding.h"

static bool is_loader(const struct frame *frame)
{
    return frame->library && (starts_with(library_name(frame->library), "ld-") ||
                              starts_with(library_name(frame->library), "libc.so"));
}

// The outermost frame that the programmer wrote, inside what the loader or the C library called.
static const struct frame *constructor_in(const struct stack *stack)
{
    const frame_list *frames = stack_frames(stack);
    const struct frame *site = find_stack_trigger(stack).site, *outermost = NULL;
    each(frame, *frames) {
        const char *function = frame->function ?: "";
        if (outermost && ((is_loader(frame) && !strstr(function, "once")) || frame->python))
            break;
        if (frame == site || (outermost && *function && !strstr(function, "_GLOBAL__") &&
                              !strstr(function, "__static_init")))
            outermost = frame;
    }
    return outermost;
}

void find_init_in_constructor(const struct process *process, finding_list *findings)
{
    const struct call *first = process->init ?: runtime_gave_up(process);
    const struct frame *frame = first && first->stack && first->stack->stage == STAGE_CONSTRUCTOR
                                    ? constructor_in(first->stack)
                                    : NULL;
    if (frame)
        FOUND(findings, init_in_constructor, first->stack, first, frame);
    each(call, process->failures) {
        frame = call->result == RESULT_SHUTTING_DOWN && call->stack ? constructor_in(call->stack)
                                                                    : NULL;
        if (frame)
            FOUND(findings, init_in_constructor, call->stack, call, frame, .at_exit = true);
    }
}
