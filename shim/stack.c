#include "shim/stack.h"

#include <sys/auxv.h>
#include <unwind.h>

#include "shim/loader.h"
#include "shim/objects.h"
#include "shim/python_stack.h"

enum { MAX_FRAMES = 512 };

static bool main_started;

struct walk {
    struct buffer *out;
    struct python_walk python;
    struct object loader;
    uintptr_t exit_start;
    size_t exit_size;
    unsigned frames;
    bool in_loader, in_exit;
};

void stack_note_main_started(void)
{
    main_started = true;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    struct walk *walk = data;
    uintptr_t address = _Unwind_GetIP(context);
    if (!address || ++walk->frames > MAX_FRAMES)
        return _URC_END_OF_STACK;
    walk->in_loader |= address >= walk->loader.start && address < walk->loader.end;
    walk->in_exit |= address - 1 - walk->exit_start < walk->exit_size;
    if (address - walk->python.evaluator_start < walk->python.evaluator_size && walk->python.frame)
        python_walk_next(&walk->python, walk->out);
    else if (!is_in_shim((const void *)address))
        put_address(walk->out, NULL, address);
    return _URC_NO_REASON;
}

void capture_stack(struct buffer *stack)
{
    struct walk walk = {.out = stack};
    loader_snapshot();
    if (!object_at((const void *)getauxval(AT_BASE), &walk.loader))
        walk.loader.end = 0;
    walk.exit_start = (uintptr_t)next_definition("exit", &walk.exit_size);

    python_walk_begin(&walk.python);
    open_array(stack, "stack");
    objects_pin();
    _Unwind_Backtrace(add_frame, &walk);
    objects_unpin();
    while (python_walk_next(&walk.python, stack)) // the unwinder may stop short of them
        continue;
    close_array(stack);
    put_text(stack, "phase",
             walk.in_exit                      ? "exit"
             : walk.in_loader || !main_started ? "constructor"
                                               : "main");
}

void put_stack(struct buffer *out, struct buffer *stack)
{
    if (stack->length && !stack->failed) {
        buffer_append(out, ",", 1);
        buffer_append(out, stack->data, stack->length);
    }
    buffer_free(stack);
}
