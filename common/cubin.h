// Reads the kernels and device variables of a cubin. Checks every bound, and needs glibc alone, so
// that the shim can summarise a module as the driver loads it.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/records.h"

// The driver clears a smaller variable without a kernel (measured on driver 580).
#define ZERO_FILL_KERNEL_ABOVE 4096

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
    bool zero_filled;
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

struct cubin_summary cubin_summarise(const struct cubin *cubin);

// What a trace says of a module. `zero_fills` gets the size and then the name of each variable that
// takes a kernel to clear.
struct module_description {
    struct module_record record;
    bool launches_from_device, calls_driver;
};
struct module_description describe_module(const void *data, size_t size, struct buffer *zero_fills);

static inline bool needs_zero_fill_kernel(const struct cubin_symbol *symbol)
{
    return symbol->zero_filled && symbol->size > ZERO_FILL_KERNEL_ABOVE;
}

// A fatbin bundles one module's cubins and PTX. binary/fatbin.c reads its entries.
#define FATBIN_MAGIC "\x50\xED\x55\xBA"
struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

// An image made at run time is saved in the run's folder under its hash and this.
#define SAVED_IMAGE_SUFFIX ".image"
