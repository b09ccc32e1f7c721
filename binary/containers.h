// The ELF files that a path stands for: itself, or the members of an archive or a wheel.
#pragma once

#include <stdbool.h>

#include "binary/binary_id.h"

#define MAX_MEMBERS 100000
#define MAX_MEMBER_GIB 4
#define MAX_UNPACKED_GIB 16

// Whether it begins like an ELF file, an archive or a wheel.
bool is_binary_file(const char *path);

// `file` has a descriptor, which lasts for the visit. A member is named "container(member)", and is
// unpacked into memory. The visitor, and this, return what is wrong or NULL.
typedef const char *elf_visitor(const struct binary_id *file, bool is_member, void *data);
const char *each_elf_file(const char *path, elf_visitor *visit, void *data);
