// The device code that a host binary carries, and the source file behind each module.
#pragma once

#include "binary/binary.h"
#include "binary/image.h"

// Unpacking more than this in each of a framework's libraries would add seconds to every report.
#define LARGE_LIBRARY_MIB 16

// What is read of a large library. One with debug information gets its symbols if it gets anything.
enum large_libraries { SKIP_LARGE, SUMMARISE_LARGE, READ_LARGE };

json_t *find_device_code(struct binary *binary, int architecture, enum large_libraries large);
json_t *find_image(struct binary *binary, uint64_t address, int architecture,
                   enum image_detail detail);
json_t *read_saved_image(const char *path, int architecture);
