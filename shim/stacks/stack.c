#include "shim/stacks/stack.h"

#include <sys/auxv.h>

#include "shim/base/base.h"
#include "shim/base/objects.h"
#include "shim/stacks/frame_tree.h"
#include "shim/stacks/python_frames.h"
#include "shim/stacks/unwind.h"

enum { MAX_FRAMES = 512 };

// Frames are found innermost first, and interned outermost first.
struct found_frame {
    uintptr_t address; // 0 for Python
    int line;
    size_t names; // where its file and function are among the texts
};

struct walk {
    struct capture *capture;
    struct buffer frames, texts;
    struct python_walk python;
    struct object loader;
    uintptr_t exit_start;
    size_t exit_size;
    unsigned native_frames;
    bool in_loader, in_exit;
};

static void add_python_frame(const char *file, int line, const char *function, void *data)
{
    struct walk *walk = data;
    buffer_append(&walk->frames, &(struct found_frame){0, line, walk->texts.length},
                  sizeof(struct found_frame));
    buffer_append_text(&walk->texts, file);
    buffer_append_text(&walk->texts, function);
}

static bool add_frame(uintptr_t address, struct return_slot slot, void *data)
{
    struct walk *walk = data;
    if (slot.address)
        buffer_append(&walk->capture->slots, &slot, sizeof slot);
    walk->in_loader |= address >= walk->loader.start && address < walk->loader.end;
    walk->in_exit |= address - 1 - walk->exit_start < walk->exit_size;
    if (address - walk->python.evaluator_start < walk->python.evaluator_size && walk->python.frame)
        python_walk_next(&walk->python, add_python_frame, walk);
    else if (!is_in_shim((const void *)address))
        buffer_append(&walk->frames, &(struct found_frame){address}, sizeof(struct found_frame));
    return ++walk->native_frames < (walk->capture->most_frames ?: MAX_FRAMES);
}

static int64_t intern_frames(const struct walk *walk)
{
    const struct found_frame *frames = (const void *)walk->frames.data;
    int64_t id = 0;
    for (size_t i = walk->texts.failed ? 0 : walk->frames.length / sizeof *frames; i--;) {
        struct frame_record frame = {.caller = id, .address = frames[i].address};
        if (!frame.address) {
            frame.file = walk->texts.data + frames[i].names;
            frame.function = frame.file + strlen(frame.file) + 1;
            frame.line = present(frames[i].line);
        }
        id = intern_frame(&frame);
    }
    return id;
}

struct stack capture_stack_as(struct capture *capture)
{
    struct walk walk = {capture};
    if (!object_at((const void *)getauxval(AT_BASE), &walk.loader))
        walk.loader.end = 0;
    walk.exit_start = (uintptr_t)next_definition("exit", &walk.exit_size);
    if (!capture->without_python)
        python_walk_begin(&walk.python);
    capture->found_python = walk.python.frame;
    unwind_stack(add_frame, &walk);
    // The unwinder may stop short of them.
    while (python_walk_next(&walk.python, add_python_frame, &walk))
        continue;

    struct stack stack = {intern_frames(&walk), STAGE_MAIN};
    if (walk.in_exit)
        stack.stage = STAGE_EXIT;
    else if (walk.in_loader || !main_has_started)
        stack.stage = STAGE_CONSTRUCTOR;
    buffer_free(&walk.frames);
    buffer_free(&walk.texts);
    return stack;
}

struct stack capture_stack(void)
{
    struct capture capture = {0};
    struct stack stack = capture_stack_as(&capture);
    buffer_free(&capture.slots);
    return stack;
}
