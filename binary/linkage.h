// What an ELF file says of itself and of the libraries that it needs, and where those are.
#pragma once

#include "binary/program.h"

// Fills in the library's names, search paths, build id and machine from its open file. Returns what
// is wrong with that, or NULL.
const char *read_linkage(struct library *library);

// Where the loader would look for a library that `user` needs, in its order. With a sysroot, these
// lie inside it.
text_list places_to_search(const struct library *user, const char *name, const char *sysroot);
