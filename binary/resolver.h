// Answers questions about the binaries of a run. Answers are kept in the run's folder, so that it
// can be read on another machine, or after the program has been rebuilt.
#pragma once

#include "binary/binary_id.h"
#include "binary/device_code.h"
#include "util/json.h"

struct resolver_options {
    const char *sysroot;      // where the traced root file system is now, or NULL
    LIST(text_list) depfiles; // the files that each lists, the source first
};

// With no folder, nothing is kept.
struct resolver *resolver_open(const char *folder, const struct resolver_options *options);

// Saves any new answers, unless the folder is read-only.
void resolver_close(struct resolver *resolver);

// Closes one binary. Only what has been asked of it can be answered from now on.
void resolver_release(struct resolver *resolver, const struct binary_id *binary);

// Each returns NULL if the binary is gone or has changed, and no answer was kept. Addresses are
// the file's own.

// The function at a return address, preceded by those inlined there.
const json_t *resolve_frames(struct resolver *resolver, const struct binary_id *binary,
                             uint64_t address);

// All the device code in a binary.
const json_t *resolve_device_code(struct resolver *resolver, const struct binary_id *binary,
                                  int architecture, enum large_libraries large);

// One fatbin: its listing, or its summary.
const json_t *resolve_image(struct resolver *resolver, const struct binary_id *binary,
                            uint64_t address);
const json_t *resolve_image_summary(struct resolver *resolver, const struct binary_id *binary,
                                    uint64_t address, int architecture);

// Where a device symbol of the fatbin at `image` is declared.
const json_t *resolve_declaration(struct resolver *resolver, const struct binary_id *binary,
                                  uint64_t image, const char *symbol);

// The headers whose code runs in a binary's static constructors, or calls the libraries in
// `needed`.
const json_t *resolve_host_code(struct resolver *resolver, const struct binary_id *binary,
                                const binary_list *needed);

// The header that `source` itself includes and that leads to `header`.
const json_t *resolve_umbrella(struct resolver *resolver, const struct binary_id *binary,
                               const char *source, const char *header);

// The real path of the library at `path`, if there is one and it is not the same build as `binary`.
const json_t *resolve_other_copy(struct resolver *resolver, const struct binary_id *binary,
                                 const char *path);

// An image that the program made at run time.
const json_t *resolve_saved_image(struct resolver *resolver, const char *path, int architecture);
