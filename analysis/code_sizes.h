// How much device code and data a program has, and where it comes from.
#pragma once

#include "binary/program.h"

// Kernels, code and data are those for the program's GPU. The stored size is that of all targets.
struct code_size {
    const char *name; // NULL for what has no known source file
    const struct library *library;
    int64_t modules, kernels, code_bytes, data_bytes, stored_bytes;
    bool has_unknown_code; // some of it is only PTX
};

typedef LIST(struct code_size) code_size_list;

// All cubins, or all pieces of PTX, for one target.
struct target_size {
    const char *target;
    int64_t count, bytes; // unpacked
};

struct code_sizes {
    struct code_size total;
    code_size_list libraries, sources, headers; // each has the largest first
    LIST(struct target_size) targets;
    int64_t relocatable_bytes; // that linking has left behind
};

struct code_sizes measure_code(const struct program *program);
