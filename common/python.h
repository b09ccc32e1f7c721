// Reads a CPython interpreter's frames, in this process or another, without the GIL and without
// running any of its code. Every pointer may be stale, so each read can fail.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Offsets in one build of CPython.
struct python_layout {
    int interpreters, threads, next_thread, thread_id;
    int thread_frame,
        cframe_frame; // PyThreadState to the frame, through a _PyCFrame if there is one
    int previous, code, instruction, locals, is_entry, owner; // in a frame
    int file, name, first_line, line_table, bytecode;         // in PyCodeObject
    int ascii_data, compact_data;
    int header; // what a free-threaded build adds to each object
    int copy_index,
        bytecode_copies; // there, from 3.14, each thread runs its own copy of the bytecode
};

struct python {
    bool (*read)(void *memory, void *to, uintptr_t from, size_t size);
    void *memory;
    int minor;
    uintptr_t runtime, code_type, text_type;
    struct python_layout layout;
};

// Set `read` and `memory` first. `address_of` gives 0 for a symbol that the interpreter lacks.
// False if there is no CPython from 3.9 to 3.15.
bool python_open(struct python *python, uintptr_t (*address_of)(const char *symbol, void *data),
                 void *data);

// The PyThreadState of the thread with that kernel id, or 0.
uintptr_t python_thread(const struct python *python, int tid);
bool python_is_thread(const struct python *python, uintptr_t thread, int tid);

// 0 if the thread is running no Python code.
uintptr_t python_innermost_frame(const struct python *python, uintptr_t thread);

struct python_frame {
    uintptr_t address, previous, code, instruction;
    unsigned copy_index;
    bool is_native; // it stands for the C code that called the evaluator, and has no code
    bool is_first;  // the outermost of those that one call of the evaluator runs
};

bool python_read_frame(const struct python *python, uintptr_t address, struct python_frame *frame);
bool python_is_generator(const struct python *python, const struct python_frame *frame);

// Where a frame is. The first three are objects.
struct python_position {
    uintptr_t file, function, line_table;
    int first_line, offset;
};

bool python_read_position(const struct python *python, const struct python_frame *frame,
                          struct python_position *position);

// 0 for an instruction that has no line, and negative if the position makes no sense.
int python_line(const struct python *python, const struct python_position *position);

uintptr_t python_first_argument(const struct python *python, const struct python_frame *frame);

// As UTF-8. A long text loses its start, which for a path matters least.
enum { PYTHON_TEXT_CHARACTERS = 300, PYTHON_TEXT_BYTES = 4 * PYTHON_TEXT_CHARACTERS + 1 };
bool python_read_text(const struct python *python, uintptr_t object,
                      char text[static PYTHON_TEXT_BYTES]);
