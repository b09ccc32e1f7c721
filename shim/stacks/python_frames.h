// The calling thread's Python frames, read without the GIL and without running any Python code.
#pragma once

#include "common/python.h"
#include "shim/base/base.h"
#include "shim/base/readable.h"

struct python_walk {
    struct python python;
    uintptr_t frame; // 0 if there is no Python, or one that we do not know
    uintptr_t evaluator_start, evaluator_size; // the native function that runs Python frames
    unsigned count;
    struct page_cache pages;
};

void python_walk_begin(struct python_walk *walk);

// Visits the frames that one native call of the evaluator is running. False if none are left.
typedef void python_visitor(const char *file, int line, const char *function, void *data);
bool python_walk_next(struct python_walk *walk, python_visitor *visit, void *data);

// The same whenever the thread's frames are at the same instructions. Never 0.
uint64_t hash_python_lines(void);
