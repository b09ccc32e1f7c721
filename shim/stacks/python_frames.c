#include "shim/stacks/python_frames.h"

#include <stdlib.h>

#include "shim/base/objects.h"

enum { MAX_FRAMES = 512 };

static bool read_own_memory(void *pages, void *to, uintptr_t from, size_t size)
{
    return read_guarded(pages, to, from, size);
}

static bool find_interpreter(const struct object *object, void *data)
{
    *(struct object *)data = *object;
    return object_symbol(object, "_PyEval_EvalFrameDefault", NULL);
}

static uintptr_t address_in_interpreter(const char *symbol, void *interpreter)
{
    return (uintptr_t)object_address(interpreter, symbol, NULL);
}

void python_walk_begin(struct python_walk *walk)
{
    struct object interpreter;
    *walk = (struct python_walk){.python = {read_own_memory, &walk->pages}};
    if (!each_object(find_interpreter, &interpreter) ||
        !python_open(&walk->python, address_in_interpreter, &interpreter))
        return;
    uintptr_t (*this_thread)(void) =
        object_address(&interpreter, "PyGILState_GetThisThreadState", NULL);
    const ElfW(Sym) *evaluator = object_symbol(&interpreter, "_PyEval_EvalFrameDefault", NULL);
    walk->evaluator_start = interpreter.base + evaluator->st_value;
    walk->evaluator_size = evaluator->st_size;
    walk->frame = this_thread ? python_innermost_frame(&walk->python, this_thread()) : 0;
}

static bool visit_frame(const struct python *python, const struct python_frame *frame,
                        python_visitor *visit, void *data)
{
    struct python_position position;
    char file[PYTHON_TEXT_BYTES], function[PYTHON_TEXT_BYTES];
    if (!python_read_position(python, frame, &position) ||
        !python_read_text(python, position.file, file))
        return false;
    if (starts_with(file, "<frozen importlib"))
        return true;
    if (!python_read_text(python, position.function, function))
        return false;
    visit(file, python_line(python, &position) ?: -1, function, data);
    return true;
}

static bool next_frame(struct python_walk *walk, struct python_frame *frame)
{
    bool found = walk->frame && walk->count++ < MAX_FRAMES &&
                 python_read_frame(&walk->python, walk->frame, frame);
    walk->frame = found ? frame->previous : 0;
    return found;
}

bool python_walk_next(struct python_walk *walk, python_visitor *visit, void *data)
{
    for (struct python_frame frame; next_frame(walk, &frame);) {
        if (frame.is_native)
            return true;
        if (!visit_frame(&walk->python, &frame, visit, data))
            break;
        if (frame.is_first)
            return true;
    }
    walk->frame = 0;
    return false;
}

uint64_t hash_python_lines(void)
{
    struct python_walk walk;
    uint64_t hash = 0;
    python_walk_begin(&walk);
    for (struct python_frame frame; next_frame(&walk, &frame);) {
        const uint64_t step[] = {hash, frame.code, frame.instruction};
        hash = hash_bytes(step, sizeof step);
    }
    return hash | 1;
}
