// Answers questions about the binaries of a run. Answers are kept in the run's folder, so that it
// can be read on another machine, or after the program has been rebuilt.
#pragma once

#include "util/json.h"

struct binary_id {
    const char *path;
    const char *build_id; // or NULL, and then:
    int64_t bytes, modified;
};

struct resolver_options {
    const char *sysroot; // where the traced root file system is now, or NULL
    text_list depfiles;
};

struct resolver *resolver_open(const char *folder, const struct resolver_options *options);

// Saves any new answers, unless the folder is read-only.
void resolver_close(struct resolver *resolver);

// Each returns NULL if the binary is gone or has changed, and no answer was kept. Addresses are
// the file's own. docs/trace-format.md gives the shape of each answer.

// The function at a return address, preceded by those inlined there.
const json_t *resolve_frames(struct resolver *resolver, const struct binary_id *binary,
                             uint64_t address);

// All the device code in a binary, with its kernels and variables unless there is too much of it.
const json_t *resolve_device_code(struct resolver *resolver, const struct binary_id *binary,
                                  int architecture);

// One fatbin, without its symbols.
const json_t *resolve_image(struct resolver *resolver, const struct binary_id *binary,
                            uint64_t address);

// Where a device symbol of the fatbin at `image` is declared.
const json_t *resolve_declaration(struct resolver *resolver, const struct binary_id *binary,
                                  uint64_t image, const char *symbol);

// An image that the program made at run time.
const json_t *resolve_saved_image(struct resolver *resolver, const char *path, int architecture);
