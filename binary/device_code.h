// The device code that a host binary carries, and the source file behind each module.
#pragma once

#include "binary/binary.h"

// Unpacking more than this would make a report on a framework's libraries take minutes.
#define MAX_INSPECTED_MIB 16

json_t *find_device_code(struct binary *binary, int architecture);
json_t *find_image(struct binary *binary, uint64_t address);
json_t *read_saved_image(const char *path, int architecture);
