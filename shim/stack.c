#include "shim/stack.h"

#include <sys/auxv.h>

#include "shim/loader.h"
#include "shim/objects.h"
#include "shim/python_stack.h"
#include "shim/unwind.h"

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

static bool add_frame(uintptr_t address, void *data)
{
    struct walk *walk = data;
    walk->in_loader |= address >= walk->loader.start && address < walk->loader.end;
    walk->in_exit |= address - 1 - walk->exit_start < walk->exit_size;
    if (address - walk->python.evaluator_start < walk->python.evaluator_size && walk->python.frame)
        python_walk_next(&walk->python, walk->out);
    else if (!is_in_shim((const void *)address))
        put_address(walk->out, NULL, address);
    return ++walk->frames < MAX_FRAMES;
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
    unwind_stack(add_frame, &walk);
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
