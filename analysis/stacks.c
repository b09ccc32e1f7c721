#include "analysis/stacks.h"

#include <ctype.h>

#include "binary/symbol_names.h"

static bool is_in(const struct frame *frame, const char *prefix)
{
    return frame->library && starts_with(library_name(frame->library), prefix);
}

bool is_c_library(const struct frame *frame)
{
    return is_in(frame, "libc.so") || is_in(frame, "libc-") || is_in(frame, "libpthread") ||
           is_in(frame, "libdl") || is_in(frame, "ld-");
}

// The Python frames say what these are doing.
static bool is_interpreter(const struct frame *frame)
{
    return is_in(frame, "python") || is_in(frame, "libpython") || is_in(frame, "libffi") ||
           is_in(frame, "_ctypes");
}

static void resolve_frame(const struct program *program, struct stack *stack, struct frame *raw)
{
    const json_t *answers =
        raw->library ? resolve_frames(program->resolver, &raw->library->file, raw->address) : NULL;
    if (!json_array_size(answers))
        APPEND(stack->frames, raw);
    each_element(answer, answers) {
        struct frame *frame = APPEND(stack->frames, NEW(struct frame));
        *frame = *raw;
        frame->function = text_of(answer, "function");
        frame->file = text_of(answer, "file");
        frame->line = number_of(answer, "line");
    }
}

void resolve_stack(const struct program *program, struct stack *stack)
{
    bool has_python = false;
    each(recorded, stack->recorded)
        has_python |= recorded->python;
    each(recorded, stack->recorded)
        if (!has_python || !is_interpreter(recorded))
            resolve_frame(program, stack, recorded);
    // The outermost frame is _start, or the C library's start of a thread.
    frame_list *frames = &stack->frames;
    if (frames->count > 2 && !has_python && is_c_library(frames->items[frames->count - 2]))
        frames->count--;
    while (frames->count > 1 && is_c_library(LAST(*frames)))
        frames->count--;
}

const frame_list *stack_frames(const struct stack *stack)
{
    static const frame_list none;
    return stack ? &stack->frames : &none;
}

static bool is_api_name(const char *name)
{
    name += starts_with(name, "__") ? 2 : 0;
    return starts_with(name, "cuda") && isupper((unsigned char)name[4]);
}

static bool is_stub(const struct frame *frame)
{
    return frame->function && strstr(frame->function, "__device_stub_");
}

// Code that nvcc or the toolkit's headers put between the program and the runtime.
static bool is_glue(const struct frame *frame)
{
    const char *function = frame->function ?: "", *file = file_name(frame->file ?: "");
    return is_stub(frame) || starts_with(function, "__cuda") || starts_with(file, "cuda_runtime") ||
           (frame->file && is_nvcc_temporary(frame->file) && !strstr(function, "_GLOBAL__") &&
            !strstr(function, "__static_init"));
}

static bool is_runtime_internal(const struct frame *frame)
{
    const char *function = frame->function;
    return !frame->python &&
           (!function || starts_with(function, "libcudart_static") ||
            starts_with(function, "cudart::") || starts_with(function, "__cudart") ||
            is_in(frame, "libcuda") || is_c_library(frame));
}

bool is_runtime_frame(const struct frame *frame)
{
    return is_runtime_internal(frame) || is_glue(frame) || is_api_name(frame->function) ||
           same_text(frame->function, "_start");
}

bool is_installed_python(const char *file)
{
    return *file == '<' ? !same_text(file, "<string>") && !same_text(file, "<stdin>")
                        : strstr(file, "-packages/") || strstr(file, "/lib/python3") ||
                              strstr(file, "/lib64/python3");
}

struct trigger find_stack_trigger(const struct stack *stack)
{
    const frame_list *frames = stack_frames(stack);
    struct trigger trigger = {0};
    size_t site = 0;
    while (site < frames->count && is_runtime_internal(frames->items[site]) &&
           !is_api_name(frames->items[site]->function ?: ""))
        site++;
    if (site < frames->count && !frames->items[site]->python &&
        is_api_name(frames->items[site]->function ?: "")) {
        trigger.api = short_name(frames->items[site]->function);
        trigger.first_frame = site++;
        // A launch also passes through the kernel's host twin, which calls the stub.
        while (site + 1 < frames->count &&
               (is_glue(frames->items[site]) || is_stub(frames->items[site - 1]) ||
                same_text(short_name(frames->items[site]->function), trigger.api))) {
            if (is_stub(frames->items[site - 1]) && !is_stub(frames->items[site]))
                trigger.kernel = frames->items[site]->function;
            site++;
        }
    } else {
        // With no name to go by, the first frame outside the driver and the C library must do.
        for (site = 0; site + 1 < frames->count && (is_in(frames->items[site], "libcuda") ||
                                                    is_c_library(frames->items[site]));)
            site++;
        trigger.first_frame = site;
    }
    trigger.site = site < frames->count ? frames->items[site] : NULL;
    each(frame, *frames)
        if (!trigger.user && frame->python && frame->file && !is_installed_python(frame->file))
            trigger.user = frame;
    return trigger;
}

frame_list shown_frames(const struct stack *stack)
{
    const frame_list *frames = stack_frames(stack);
    struct trigger trigger = find_stack_trigger(stack);
    frame_list shown = {0};
    bool past_site = false;
    for (size_t i = trigger.first_frame; i < frames->count; i++) {
        struct frame *frame = frames->items[i];
        past_site |= frame == trigger.site;
        if (i == trigger.first_frame ||
            (past_site && (frame->function || !is_c_library(frame)) &&
             !starts_with(frame->function ?: "", "_GLOBAL__sub_I_tmpxft")))
            APPEND(shown, frame);
    }
    return shown;
}

// CUPTI starts inside cuInit, so it first names the runtime call in the driver call after that.
static const char *api_of_next_call(const struct process *process, const struct call *call)
{
    each(next, process->calls) {
        if (next->id <= call->id || next->tid != call->tid || !next->stack || !call->stack)
            continue;
        const frame_list *mine = &call->stack->recorded, *its = &next->stack->recorded;
        size_t shared = 0;
        while (shared < mine->count && shared < its->count &&
               mine->items[mine->count - 1 - shared]->address ==
                   its->items[its->count - 1 - shared]->address)
            shared++;
        return shared > 3 ? next->api : NULL; // more than the frames that start main
    }
    return NULL;
}

struct trigger find_trigger(const struct process *process, const struct call *call)
{
    struct trigger trigger = find_stack_trigger(call->stack);
    if (!trigger.api && call->class == CLASS_INIT && trigger.site && !trigger.site->function)
        trigger.api = api_of_next_call(process, call);
    trigger.api = call->api ?: trigger.api ?: call->name;
    return trigger;
}

const struct call *first_cuda_call(const struct process *process)
{
    if (process->init)
        return process->init;
    each(request, process->requests) {
        if (is_driver_request(process, request)) {
            struct call *search = NEW(struct call);
            *search = (struct call){.name = "dlopen",
                                    .time = request->time,
                                    .stack = request->stack,
                                    .ns = UNKNOWN,
                                    .result = UNKNOWN};
            return search;
        }
    }
    return NULL;
}

frame_list import_chain(const struct stack *stack)
{
    frame_list chain = {0};
    const frame_list *frames = stack_frames(stack);
    for (size_t i = frames->count; i--;)
        if (frames->items[i]->python && same_text(frames->items[i]->function, "<module>"))
            APPEND(chain, frames->items[i]);
    return chain.count > 1 ? chain : (frame_list){0};
}
