#include "report/words/ledgers.h"

const char *row_label(const struct ledger_row *row)
{
    static const char *const patterns[ITEM_COUNT] = {
        [ITEM_open_files] = "opening the device files",
        [ITEM_pin_memory] = "pinning host memory",
        [ITEM_free_objects] = "freeing driver objects",
        [ITEM_control] = "querying and configuring the GPU",
        [ITEM_map_memory] = "mapping memory",
        [ITEM_interrupts] = "setting up interrupts",
        [ITEM_wake_gpu] = "waking the GPU",
        [ITEM_start_uvm] = "starting UVM",
        [ITEM_address_space] = "setting up the GPU's address space",
        [ITEM_register_channels] = "registering channels with UVM",
        [ITEM_peer_access] = "enabling peer access",
        [ITEM_register_gpu] = "registering the GPU with UVM",
        [ITEM_semaphores] = "allocating semaphores",
        [ITEM_allocate_pinned] = "allocating pinned host memory",
        [ITEM_allocate_gpu] = "allocating GPU memory",
        [ITEM_connect] = "connecting to the kernel module",
        [ITEM_open_gpu] = "opening the GPU",
        [ITEM_create_channels] = "creating channels",
        [ITEM_attach_engines] = "attaching engines to channels",
        [ITEM_unnamed_request] = "ioctl %#lx",
        [ITEM_unnamed_class] = "allocating an object of class %#lx",
        [ITEM_other_requests] = "other system calls",
        [ITEM_outside_requests] = "outside these system calls",
        [ITEM_thread_stacks] = "thread stacks",
        [ITEM_other_allocations] = "the driver's other allocations",
        [ITEM_limits] = "limits that the program set",
        [ITEM_larger_stacks] = "larger stacks for a kernel",
        [ITEM_modules] = "modules and their variables",
        [ITEM_device_heap] = "the heap for malloc in kernels",
        [ITEM_device_runtime] = "the device runtime, for dynamic parallelism",
        [ITEM_jit] = "the driver's JIT compiler",
        [ITEM_nvrtc] = "NVRTC",
        [ITEM_child_compilers] = "compilers run as children",
        [ITEM_cuda_calls] = "CUDA calls",
        [ITEM_libraries] = "loading libraries, and their constructors",
        [ITEM_outside_cuda] = "outside CUDA",
    };
    return format(patterns[row->item], row->number);
}
