// From a code address to functions and source lines.
#pragma once

#include "binary/binary.h"

json_t *find_frames(struct binary *binary, uint64_t address);

const Elf64_Sym *function_at(const struct binary *binary, uint64_t address);
bool unit_at(const struct binary *binary, uint64_t address, Dwarf_Die *unit);
