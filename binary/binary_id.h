// What tells one build of a binary from another.
#pragma once

#include "util/pool.h"

struct binary_id {
    const char *path;
    const char *build_id; // or NULL, and then:
    int64_t bytes, modified;
    int descriptor; // if not 0, the file is open as this, and `path` only names it
};

struct needed_library {
    const char *name; // as the binary asks for it
    const struct binary_id *file;
};
typedef LIST(struct needed_library) binary_list;
