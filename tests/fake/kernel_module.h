// The requests with which the real driver allocates memory, laid out as in open-gpu-kernel-modules
// (nv_escape.h and nvos.h). The shim has its own copy, so that a slip in either shows.
#pragma once

#include <stdint.h>
#include <sys/ioctl.h>

enum { SYSTEM_MEMORY = 0x3E, VIDEO_MEMORY = 0x40 };

// NV_MEMORY_ALLOCATION_PARAMS
struct memory_request {
    uint32_t owner, type, flags, width, height, pitch, attr, attr2, format, compression, zcull;
    uint64_t range_low, range_high, size, alignment, offset, limit, address;
};

// NVOS64_PARAMETERS
struct allocate_request {
    uint32_t root, parent, object, class;
    struct memory_request *memory;
    void *rights;
    uint32_t memory_size, flags, status;
};

// NVOS00_PARAMETERS
struct free_request {
    uint32_t root, parent, object, status;
};

#define RM_FREE _IOWR('F', 0x29, struct free_request)
#define RM_ALLOC _IOWR('F', 0x2B, struct allocate_request)

// No file has this descriptor, so the requests fail in a program that lacks the made-up module.
#define CONTROL_DEVICE (-2)

// A program names this, or the linker would drop the module as not needed.
extern const int fake_kernel_module;
