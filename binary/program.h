// A program as its files describe it: libraries, and the device code in them. It needs no run.
#pragma once

#include "binary/resolver.h"

// A kernel or device variable.
struct device_symbol {
    const char *symbol, *name, *file;
    int64_t line, bytes; // a kernel's bytes are its machine code, and may be UNKNOWN
    bool zero_filled, managed;
    bool empty;          // a kernel that does nothing but exit
    int64_t stack_bytes; // of a kernel; UNKNOWN if it has none, or is only PTX
    const char *unit;    // the source file that it was compiled in
};

typedef LIST(struct device_symbol) symbol_list;

// One cubin, or one piece of PTX.
struct code_entry {
    const char *target; // "sm_90a" or "compute_90"
    int64_t bytes;      // unpacked
};

// Totals of the code that the GPU would get.
struct image_totals {
    int64_t bytes, code_bytes; // of the cubin, and of the machine code in it; UNKNOWN for PTX
    int64_t kernels, variables, variable_bytes;
};

// Device code in a host library or made at run time. It becomes a module when a context loads it.
struct image {
    const struct library *library; // holds it, or made it
    uint64_t address, fatbin;
    const char *source;
    text_list targets;
    LIST(struct code_entry) entries;
    int64_t stored_bytes;
    bool made_at_run_time, damaged;
    bool is_link_stub; // nvcc links one into every program, and with no code in it it never loads
    bool unregistered; // the runtime does not load it; its library may

    bool summarised; // the rest is known
    bool inspected;  // and the lists have every symbol, not only the large ones
    uint64_t key;
    struct image_totals totals;
    symbol_list kernels, variables;

    struct image_load *load; // what a run did with it, or NULL
};

// The executable or a shared library.
struct library {
    const char *path; // as the loader found it
    struct binary_id file;
    const char *soname, *rpath, *runpath;
    text_list needed;
    unsigned machine; // as ELF numbers it; 0 where it was not read, or is not a 64-bit one
    const struct library *loaded_by;
    bool opened;    // with dlopen, and not because another library needs it
    bool own;       // the shim, or loaded by it
    bool is_named;  // on the command line of an inspection
    bool is_object; // not linked yet
    bool is_unread; // its file is gone or has changed
    bool has_device_code, has_dwarf, damaged;
    bool inspected;      // `images` has them all
    bool awaits_linking; // an object built with -rdc
    int64_t relocatable_bytes;
    LIST(struct image) images;
    struct mapping *mapping; // where and when a run had it, or NULL
};

struct program {
    struct resolver *resolver;
    int architecture;               // of the GPU, as in sm_90; 0 if unknown
    LIST(struct library) libraries; // in load order, the executable first
};

// Fills in the library's images.
void inspect_library(const struct program *program, struct library *library,
                     enum large_libraries large);

// Reads the totals and large symbols of an image that has only been listed, if its file is there.
void summarise_image(const struct program *program, struct image *image);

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
// NVIDIA's, the system's or a Python package's: not one that the user builds.
bool is_installed_library(const struct library *library);
// Whether its code is for the user to change: it was not installed, or was named for inspection.
bool is_users_library(const struct library *library);

// It is known to be declared in no header.
bool is_source_files_own(const struct device_symbol *symbol);

bool takes_zero_fill_kernel(const struct device_symbol *variable);
int64_t zero_fill_count(const struct image *image);

// Whether the image has a cubin for this GPU's family: of that size, or of any if it is UNKNOWN.
bool has_cubin(const struct program *program, const struct image *image, int64_t bytes);

// What the driver would do with the image on this program's GPU.
enum fit { FIT_UNKNOWN, CANNOT_RUN, COMPILED_FROM_PTX, RUNS_AS_IT_IS };
enum fit fit_of_image(const struct program *program, const struct image *image);

// The 90 of "sm_90a".
int architecture_of_target(const char *target);
