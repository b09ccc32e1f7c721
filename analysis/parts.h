// Names for the parts of a profile's totals, which stay the same from build to build and from
// release to release. Baselines store them as `kind | name | place`.
#pragma once

#include "analysis/model.h"

// clang-format off
#define PART_KINDS(X) \
    X(other) \
    X(zero_fill)                             /* a variable, in a header */ \
    X(transfers) X(unexplained) X(late)      /* other internal launches */ \
    X(kernel) X(unnamed_kernel) \
    X(instance)                              /* a template, and one instance of it */ \
    X(failure) X(finding)                    /* a kernel or call, and its error; an id */ \
    X(file) X(module_with)                   /* a source file or a first symbol, in a library */ \
    X(made_at_run_time) X(unnamed_module) X(unknown_module) \
    X(header) X(inferred_header) \
    X(call) X(call_in_constructor)           /* a CUDA function, in its caller */ \
    X(memory)                                /* an item of the ledger */ \
    X(dlopen) X(needed) X(preload) X(program) /* how a library came, and through which */
// clang-format on

enum part_kind {
#define X(name) PART_##name,
    PART_KINDS(X)
#undef X
};

struct part {
    enum part_kind kind;
    const char *name, *place; // either may be NULL
};

// The place of a call that has no symbols around it.
#define IN_THE_PROGRAM "(program)"

const char *part_id(struct part part);
struct part part_with_id(const char *id);

// With no place. `image` may be NULL.
struct part image_part(const struct image *image);

// PART_other if that is not known.
struct part arrival_part(const struct process *process, const struct library *library);
