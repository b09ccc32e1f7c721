// What a row of a ledger can stand for. Baselines store the names of the memory items.
#pragma once

// clang-format off
#define LEDGER_ITEMS(X) \
    X(open_files) X(pin_memory) X(free_objects) X(control) \
    X(map_memory) X(interrupts) X(wake_gpu) X(start_uvm) \
    X(address_space) X(register_channels) X(peer_access) X(register_gpu) \
    X(semaphores) X(allocate_pinned) X(allocate_gpu) X(connect) \
    X(open_gpu) X(create_channels) X(attach_engines) X(unnamed_request) \
    X(unnamed_class) X(other_requests) X(outside_requests) X(thread_stacks) \
    X(other_allocations) X(limits) X(larger_stacks) X(modules) \
    X(jit) X(nvrtc) X(child_compilers) X(cuda_calls) \
    X(libraries) X(outside_cuda) X(device_heap) X(device_runtime)
// clang-format on

enum ledger_item {
    NO_ITEM,
#define X(name) ITEM_##name,
    LEDGER_ITEMS(X)
#undef X
        ITEM_COUNT
};

extern const char *const item_names[ITEM_COUNT];
