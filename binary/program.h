// A program as its files describe it: libraries, and the device code in them. It needs no run.
#pragma once

#include "binary/resolver.h"

// A kernel or device variable.
struct device_symbol {
    const char *symbol, *name, *file;
    int64_t line, bytes;
    bool zero_filled;
    bool empty;       // a kernel that does nothing but exit
    const char *unit; // the source file that it was compiled in
};

typedef LIST(struct device_symbol) symbol_list;

// Device code in a host library or made at run time. It becomes a module when a context loads it.
struct image {
    const struct library *library; // holds it, or made it
    uint64_t address, fatbin, key;
    const char *source;
    text_list targets;
    LIST(int64_t) sizes;
    bool inspected, made_at_run_time;
    symbol_list kernels, variables;
    struct image_load *load; // what a run did with it, or NULL
};

// The executable or a shared library.
struct library {
    const char *path; // as the loader found it
    struct binary_id file;
    const char *soname, *rpath, *runpath;
    text_list needed;
    const struct library *loaded_by;
    bool opened; // with dlopen, and not because another library needs it
    bool own;    // the shim, or loaded by it
    bool has_device_code, inspected, has_dwarf;
    LIST(struct image) images;
    struct mapping *mapping; // where and when a run had it, or NULL
};

struct program {
    struct resolver *resolver;
    int architecture;               // of the GPU, as in sm_90; 0 if unknown
    LIST(struct library) libraries; // in load order, the executable first
};

// Fills in the library's images.
void inspect_library(const struct program *program, struct library *library);

// The image at an address in a library, even if the library was too large to inspect.
struct image *image_at(const struct program *program, const struct library *library,
                       uint64_t address);

// An image that `maker` made at run time. `path` is NULL if it was not saved.
struct image *saved_image(const struct program *program, const struct library *maker,
                          const char *path);

// Sets where a variable of the image is declared, if that can be told.
void find_variable(const struct program *program, const struct image *image,
                   struct device_symbol *variable);

const char *library_name(const struct library *library); // NULL for NULL
bool is_vendor_library(const struct library *library);
bool takes_zero_fill_kernel(const struct device_symbol *variable);
int64_t zero_fill_count(const struct image *image);
