// An executable or library on disk that is known to be the one that was traced.
#pragma once

#include <elfutils/libdwfl.h>

#include "binary/binary_id.h"
#include "util/json.h"

struct section {
    const unsigned char *data;
    uint64_t address, size;
};

struct symbol_table {
    const Elf64_Sym *entries;
    size_t count;
    Elf *elf;
    size_t names;
};

struct binary {
    Dwfl *session;
    Dwfl_Callbacks callbacks;
    char *debug_path;
    const char *sysroot;
    Elf *elf;
    bool is_object; // not linked yet; libdw has given its sections addresses
    Dwarf *dwarf;   // NULL without debug information
    struct symbol_table symbols;
    json_t *units, *sources, *includes; // indexes, built on first use
};

// NULL if the file is missing or is not the traced one.
struct binary *binary_open(const struct binary_id *id, const char *sysroot);
void binary_close(struct binary *binary);

const char *find_other_copy(const struct binary_id *id, const char *path, const char *sysroot);

// glibc, libstdc++ and the like, by the name of the file.
bool is_c_runtime(const char *path);

// The pointer stored at an address, after relocation at base 0.
uint64_t binary_pointer_at(const struct binary *binary, uint64_t address);

struct section binary_section(const struct binary *binary, const char *name);

// The file's bytes from `address` to the end of its segment.
struct section binary_bytes_at(const struct binary *binary, uint64_t address);

struct symbol_table symbol_table_of(Elf *elf, Elf64_Word type);
uint64_t symbol_address(const struct binary *binary, const Elf64_Sym *symbol);
const char *symbol_name(const struct symbol_table *table, const Elf64_Sym *symbol);

// A source file's absolute path without "..", from a name in a unit's debug information.
const char *source_path(Dwarf_Die *unit, const char *name);
const char *tidy_path(const char *path);

// Where a traced path is now. Symbolic links are followed inside the sysroot, if there is one.
const char *local_path(const char *sysroot, const char *path);
