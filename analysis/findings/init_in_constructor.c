// CUDA is used from a static constructor, or from a destructor after the driver has shut down.
#include "analysis/driver_state.h"
#include "analysis/findings.h"
#include "analysis/libraries.h"
#include "analysis/stacks.h"
#include "trace/results.h"

static bool is_loader(const struct frame *frame)
{
    return frame->library && (starts_with(library_name(frame->library), "ld-") ||
                              starts_with(library_name(frame->library), "libc.so"));
}

// The outermost frame that the programmer wrote, inside what the loader or the C library called.
static const struct frame *constructor_in(const struct process *process, struct stack *stack)
{
    const frame_list *frames = stack_frames(process, stack);
    const struct frame *site = find_stack_trigger(process, stack).site, *outermost = NULL;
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

void find_init_in_constructor(struct process *process, struct findings *findings)
{
    const struct call *first = process->init ?: runtime_gave_up(process);
    const struct frame *frame =
        first && first->stack && same_text(first->stack->phase, "constructor")
            ? constructor_in(process, first->stack)
            : NULL;
    if (frame) {
        const char *chain = import_chain(process, first->stack);
        report_finding(findings,
                       format("%s starts CUDA as it loads%s: its static constructor %s calls %s. "
                              "That settles the GPU and breaks fork before the program has a say.",
                              library_name(frame->library) ?: "A library",
                              chain ? format(" (importing %s)", chain) : "", frame_text(frame),
                              find_trigger(process, first).api),
                       "Do that work on first use instead.", first->stack);
    }
    each(call, process->failures) {
        frame = call->result == RESULT_SHUTTING_DOWN && call->stack
                    ? constructor_in(process, call->stack)
                    : NULL;
        if (frame)
            report_finding(findings,
                           format("%s calls %s from %s after the driver has shut down, and the "
                                  "call fails with error 4.",
                                  library_name(frame->library) ?: "A library",
                                  find_trigger(process, call).api, frame_text(frame)),
                           "Release it before main returns, or not at all.", call->stack);
    }
}
