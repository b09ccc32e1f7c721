// What each header brings to start-up, rolled up to the #include that the user wrote.
#pragma once

#include "binary/program.h"

enum header_evidence {
    DECLARED_THERE, // the debug information names this very header
    BY_DEPFILE,
    BY_INCLUDE_LINES, // inferred
    BY_NAMESPACE,     // inferred, for lack of debug information
};

struct header_cost {
    const char *name;
    enum header_evidence evidence;
    text_list through; // the deeper headers that hold the code
    int64_t variables, variable_bytes, kernels, constructors;
    int64_t launches, launches_if_loaded; // inferred; whoever knows which modules loaded adds them
    // Needed only because of headers, with what they need in turn.
    LIST(const struct library) libraries;
};

struct header_costs {
    LIST(struct header_cost) list;
    struct map by_name, by_library;
    text_list own_constructors; // source files whose constructors come from no header
    bool lacks_debug_information;
};

struct header_costs find_header_costs(const struct program *program);

// The header behind a symbol, or NULL if it is the source file's own or is not known.
const char *header_of_symbol(const struct program *program, const struct image *image,
                             const struct device_symbol *symbol);

// The headers whose code calls a library, or calls the library that needs it; or NULL.
const text_list *headers_behind_library(const struct header_costs *costs,
                                        const struct library *library);

// The entry of the header behind a symbol, or one that is in no list.
struct header_cost *cost_of_symbol(const struct program *program, struct header_costs *costs,
                                   const struct image *image, const struct device_symbol *symbol);
