#include "shim/stacks/python_frames.h"

#include <stdlib.h>

#include "shim/base/objects.h"

enum { MAX_FRAMES = 512, MAX_CHARACTERS = 300, MAX_NAME = 100, ABSENT = -1 };

// The same in every version below: PyObject.ob_type, and PyASCIIObject's length and state.
enum { TYPE = 8, TEXT_LENGTH = 16, TEXT_STATE = 32, STATE_COMPACT = 0x20, STATE_ASCII = 0x40 };
enum { FIRST_NATIVE_OWNER = 3 }; // FRAME_OWNED_BY_CSTACK or, from 3.14, _INTERPRETER

// Offsets in CPython's 64-bit builds with a GIL, from its headers. tests/test_python.py runs each.
struct python_layout {
    short minor;
    short thread_frame,
        cframe_frame; // PyThreadState to the frame, through a _PyCFrame if there is one
    short previous, code, instruction, is_entry, owner; // in the frame
    short file, name, bytecode;                         // in PyCodeObject
    short ascii_data, compact_data;
};

static const struct python_layout layouts[] = {
    {9, 24, ABSENT, 24, 32, 104, ABSENT, ABSENT, 104, 112, ABSENT, 48, 72},
    {10, 24, ABSENT, 24, 32, 96, ABSENT, ABSENT, 104, 112, ABSENT, 48, 72},
    {11, 56, 8, 48, 32, 56, 68, ABSENT, 112, 120, 184, 48, 72},
    {12, 56, 0, 8, 0, 56, ABSENT, 70, 112, 120, 192, 40, 56},
    {13, 72, ABSENT, 8, 0, 56, ABSENT, 70, 112, 120, 200, 40, 56},
    {14, 72, ABSENT, 8, 0, 56, ABSENT, 74, 112, 120, 208, 40, 56},
    {15, 72, ABSENT, 8, 0, 56, ABSENT, 74, 112, 120, 208, 40, 56},
};

static uintptr_t word_at(struct python_walk *walk, uintptr_t object, int offset)
{
    uintptr_t word;
    return read_guarded(&walk->pages, &word, object + offset, sizeof word) ? word : 0;
}

static uintptr_t word_in(const unsigned char *copy, int offset)
{
    uintptr_t word;
    memcpy(&word, copy + offset, sizeof word);
    return word;
}

static bool find_interpreter(const struct object *object, void *data)
{
    *(struct object *)data = *object;
    return object_symbol(object, "_PyEval_EvalFrameDefault", NULL);
}

void python_walk_begin(struct python_walk *walk)
{
    struct object python;
    *walk = (struct python_walk){0};
    if (!each_object(find_interpreter, &python) ||
        object_symbol(&python, "_Py_MergeZeroLocalRefcount", NULL)) // free-threaded
        return;
    const char *(*version)(void) = object_address(&python, "Py_GetVersion", NULL);
    uintptr_t (*this_thread)(void) = object_address(&python, "PyGILState_GetThisThreadState", NULL);
    const unsigned long *number = object_address(&python, "Py_Version", NULL);
    walk->line_at = object_address(&python, "PyCode_Addr2Line", NULL);
    if (!version || !this_thread || !walk->line_at)
        return;
    long release = number                         ? (long)(*number >> 16)
                   : starts_with(version(), "3.") ? 0x300 + strtol(version() + 2, NULL, 10)
                                                  : 0;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        walk->layout = 0x300 + layouts[i].minor == release ? &layouts[i] : walk->layout;
    if (!walk->layout)
        return;
    const ElfW(Sym) *evaluator = object_symbol(&python, "_PyEval_EvalFrameDefault", NULL);
    walk->evaluator_start = python.base + evaluator->st_value;
    walk->evaluator_size = evaluator->st_size;
    walk->code_type = (uintptr_t)object_address(&python, "PyCode_Type", NULL);
    walk->text_type = (uintptr_t)object_address(&python, "PyUnicode_Type", NULL);
    walk->frame = word_at(walk, this_thread(), walk->layout->thread_frame);
    if (walk->layout->cframe_frame != ABSENT)
        walk->frame = word_at(walk, walk->frame, walk->layout->cframe_frame);
}

static char *append_utf8(char *out, uint32_t code)
{
    if (code < 0x80 || (code >= 0xDC80 && code <= 0xDCFF)) { // the second is a path's stray byte
        *out++ = (char)code;
        return out;
    }
    int extra = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)(0xFF80 >> extra | code >> 6 * extra);
    while (extra--)
        *out++ = (char)(0x80 | (code >> 6 * extra & 0x3F));
    return out;
}

// A long text loses its start, which for a path matters least.
static bool read_text(struct python_walk *walk, uintptr_t object, char *text, size_t most)
{
    unsigned char head[40], units[4 * MAX_CHARACTERS];
    if (!read_guarded(&walk->pages, head, object, sizeof head) ||
        word_in(head, TYPE) != walk->text_type || !(head[TEXT_STATE] & STATE_COMPACT))
        return false;
    size_t width = head[TEXT_STATE] >> 2 & 7, length = word_in(head, TEXT_LENGTH);
    size_t skipped = length > most ? length - most : 0;
    uintptr_t data = object + (head[TEXT_STATE] & STATE_ASCII ? walk->layout->ascii_data
                                                              : walk->layout->compact_data);
    if (!width || width > 4 ||
        !read_guarded(&walk->pages, units, data + skipped * width, (length - skipped) * width))
        return false;
    for (size_t i = 0; i < length - skipped; i++) {
        uint32_t code = 0;
        memcpy(&code, units + i * width, width);
        text = append_utf8(text, code);
    }
    *text = '\0';
    return true;
}

static bool visit_frame(struct python_walk *walk, const unsigned char *frame, python_visitor *visit,
                        void *data)
{
    const struct python_layout *layout = walk->layout;
    unsigned char copy[128];
    char text[4 * MAX_CHARACTERS + 1], name[4 * MAX_NAME + 1];
    uintptr_t code = word_in(frame, layout->code) & ~(uintptr_t)3; // 3.14 keeps tags there
    if (!read_guarded(&walk->pages, copy, code, sizeof copy) ||
        word_in(copy, TYPE) != walk->code_type ||
        !read_text(walk, word_in(copy, layout->file), text, MAX_CHARACTERS))
        return false;
    if (starts_with(text, "<frozen importlib"))
        return true;
    uintptr_t instruction = word_in(frame, layout->instruction);
    int offset = layout->bytecode != ABSENT ? (int)(instruction - code - layout->bytecode)
                                            : (int)instruction * (layout->minor == 10 ? 2 : 1);
    if (!read_text(walk, word_in(copy, layout->name), name, MAX_NAME))
        return false;
    visit(text, walk->line_at(code, offset), name, data);
    return true;
}

bool python_walk_next(struct python_walk *walk, python_visitor *visit, void *data)
{
    const struct python_layout *layout = walk->layout;
    unsigned char frame[112];
    while (walk->frame && walk->count++ < MAX_FRAMES &&
           read_guarded(&walk->pages, frame, walk->frame,
                        layout->bytecode == ABSENT ? sizeof frame : 80)) {
        walk->frame = word_in(frame, layout->previous);
        if (layout->owner != ABSENT && frame[layout->owner] >= FIRST_NATIVE_OWNER)
            return true;
        if (!visit_frame(walk, frame, visit, data))
            break;
        if (layout->owner == ABSENT && (layout->is_entry == ABSENT || frame[layout->is_entry]))
            return true;
    }
    walk->frame = 0;
    return false;
}

uint64_t hash_python_lines(void)
{
    struct python_walk walk;
    uint64_t hash = 0;
    for (python_walk_begin(&walk); walk.frame && walk.count++ < MAX_FRAMES;
         walk.frame = word_at(&walk, walk.frame, walk.layout->previous)) {
        uintptr_t instruction = word_at(&walk, walk.frame, walk.layout->instruction);
        const uint64_t step[] = {hash, word_at(&walk, walk.frame, walk.layout->code),
                                 walk.layout->bytecode == ABSENT ? (uint32_t)instruction
                                                                 : instruction};
        hash = hash_bytes(step, sizeof step);
    }
    return hash | 1;
}
