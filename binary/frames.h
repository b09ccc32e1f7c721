// From a code address to functions and source lines.
#pragma once

#include "binary/binary.h"

json_t *find_frames(struct binary *binary, uint64_t address);

const Elf64_Sym *function_at(const struct binary *binary, uint64_t address);

// Start with a NULL `position`. With split DWARF, these give the unit in its .dwo file if that is
// there.
bool next_unit(const struct binary *binary, Dwarf_CU **position, Dwarf_Die *unit);
bool unit_at(const struct binary *binary, uint64_t address, Dwarf_Die *unit);
