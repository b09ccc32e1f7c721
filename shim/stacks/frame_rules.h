// Reads an object's .eh_frame: for one code address, where the caller's registers were saved.
// The format is DWARF's call frame information, as the Linux Standard Base amends it.
#pragma once

#include "shim/base/objects.h"

// By DWARF's numbers. Higher registers never hold a frame's address.
#if defined(__x86_64__)
enum { STACK_POINTER = 7, RETURN_ADDRESS = 16, REGISTER_COUNT = 17 };
#elif defined(__aarch64__)
enum { STACK_POINTER = 31, RETURN_ADDRESS = 30, REGISTER_COUNT = 32 };
#endif

// Stands for the canonical frame address: the stack pointer as it was before the call.
enum { FRAME_ADDRESS = REGISTER_COUNT };

// A value is `base` plus `offset`, or what memory holds there.
struct register_rule {
    enum __attribute__((packed)) { UNCHANGED, UNRECOVERABLE, SUM, IN_MEMORY } kind;
    unsigned char base;
    int32_t offset;
};

struct frame_rules {
    struct register_rule registers[REGISTER_COUNT + 1]; // the last is FRAME_ADDRESS
    bool is_signal_frame;
};

// False if the object has no rules for that address, or they cannot be read.
bool find_frame_rules(const struct object *object, uintptr_t address, struct frame_rules *rules);
