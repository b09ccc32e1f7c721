// Reads the kernels and device variables of a cubin. Checks every bound, and needs glibc alone, so
// that the shim can summarise a module as the driver loads it.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/records.h"

struct cubin {
    const unsigned char *data;
    size_t size;
    Elf64_Ehdr header;
    Elf64_Shdr symbols, names;
};

struct cubin_symbol {
    const char *name;
    uint64_t value, size;
    unsigned index, section;
    enum { CUBIN_KERNEL, CUBIN_FUNCTION, CUBIN_VARIABLE } kind;
    bool zero_filled, managed;
};

struct cubin_summary {
    uint64_t key; // the same for one source file's code on any architecture
    uint64_t kernels, variables, variable_bytes;
    bool launches_from_device;
    bool calls_driver; // for printf, assert or malloc
};

bool cubin_open(struct cubin *cubin, const void *data, size_t size);
bool cubin_section(const struct cubin *cubin, unsigned index, Elf64_Shdr *section);

// The section's bytes, or NULL if it has none or they lie outside the cubin.
const unsigned char *cubin_section_data(const struct cubin *cubin, const Elf64_Shdr *section);

// Start with a zeroed `symbol`; each call moves it to the next one.
bool cubin_next_symbol(const struct cubin *cubin, struct cubin_symbol *symbol);

// Whether the kernel exits right after the one instruction that every kernel begins with.
bool cubin_kernel_is_empty(const struct cubin *cubin, const struct cubin_symbol *kernel);

// Visits each function whose stack, with all that it calls, has a known size.
void cubin_each_stack(const struct cubin *cubin,
                      void (*visit)(unsigned symbol, uint32_t bytes, void *data), void *data);

// The size of its machine code.
uint64_t cubin_code_bytes(const struct cubin *cubin);

struct cubin_summary cubin_summarise(const struct cubin *cubin);

// What a trace says of a module. `zero_fills` gets each variable that may take a kernel to clear,
// in the order in which the driver clears them.
struct module_description {
    struct module_record record;
    bool calls_driver;
};
struct module_description describe_module(const void *data, size_t size, struct buffer *zero_fills);

struct listed_zero_fill {
    const char *name;
    uint64_t bytes;
    bool managed;
};

void append_zero_fill(struct buffer *list, struct listed_zero_fill variable);
struct listed_zero_fill next_zero_fill(const char **next);

#define each_zero_fill(variable, list, length)                                                   \
    for (const char *variable##_next = (list),                                                   \
                    *variable##_end = variable##_next ? variable##_next + (length) : NULL;       \
         variable##_next < variable##_end;)                                                      \
        for (struct listed_zero_fill variable = next_zero_fill(&variable##_next); variable.name; \
             variable.name = NULL)

// A fatbin bundles one module's cubins and PTX. binary/fatbin.c reads its entries.
#define FATBIN_MAGIC "\x50\xED\x55\xBA"
struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

// __fatBinC_Wrapper_t, from the toolkit's fatbinary_section.h. The runtime registers one a module.
#define WRAPPER_MAGIC "\xB1\x43\x62\x46"
enum { WRAPPER_OF_WHOLE_PROGRAM = 1, WRAPPER_OF_LINKED_CODE = 2 };
struct fatbin_wrapper {
    uint32_t magic, version;
    uint64_t fatbin, unused;
};

// An image made at run time is saved in the run's folder under its hash and this.
#define SAVED_IMAGE_SUFFIX ".image"
