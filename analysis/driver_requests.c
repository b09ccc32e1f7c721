// The numbers and the names in comments are from NVIDIA's open-gpu-kernel-modules.
#include "analysis/driver_requests.h"

#include "common/format.h"
#include "common/text.h"

#define RM(number) ('F' << 8 | (number))

struct name {
    int64_t number;
    enum ledger_item item;
};

static const struct name requests[] = {
    {OPEN_REQUEST, ITEM_open_files},
    {OTHER_REQUESTS, ITEM_other_requests},
    {RM(0x27), ITEM_pin_memory},   // NV_ESC_RM_ALLOC_MEMORY
    {RM(0x29), ITEM_free_objects}, // NV_ESC_RM_FREE
    {RM(0x2A), ITEM_control},      // NV_ESC_RM_CONTROL
    {RM(0x4E), ITEM_map_memory},   // NV_ESC_RM_MAP_MEMORY
    {RM(0x4F), ITEM_map_memory},   // NV_ESC_RM_UNMAP_MEMORY
    {RM(0x57), ITEM_map_memory},   // NV_ESC_RM_MAP_MEMORY_DMA
    {RM(0x5E), ITEM_map_memory},   // NV_ESC_RM_UPDATE_DEVICE_MAPPING_INFO
    {RM(201), ITEM_open_files},    // NV_ESC_REGISTER_FD
    {RM(206), ITEM_interrupts},    // NV_ESC_ALLOC_OS_EVENT
    {RM(212), ITEM_wake_gpu},      // NV_ESC_ATTACH_GPUS_TO_FD
    {RM(218), ITEM_open_files},    // NV_ESC_WAIT_OPEN_COMPLETE
    {0x30000001, ITEM_start_uvm},  // UVM_INITIALIZE
    {25, ITEM_address_space},      // UVM_REGISTER_GPU_VASPACE
    {27, ITEM_register_channels},  // UVM_REGISTER_CHANNEL
    {29, ITEM_peer_access},        // UVM_ENABLE_PEER_ACCESS
    {33, ITEM_map_memory},         // UVM_MAP_EXTERNAL_ALLOCATION
    {37, ITEM_register_gpu},       // UVM_REGISTER_GPU
    {68, ITEM_semaphores},         // UVM_ALLOC_SEMAPHORE_POOL
    {73, ITEM_map_memory},         // UVM_CREATE_EXTERNAL_RANGE
    {75, ITEM_start_uvm},          // UVM_MM_INITIALIZE
};

static const struct name classes[] = {
    {0x3E, ITEM_allocate_pinned},   // NV01_MEMORY_SYSTEM
    {0x40, ITEM_allocate_gpu},      // NV01_MEMORY_LOCAL_USER
    {0x41, ITEM_connect},           // NV01_ROOT_CLIENT
    {0x79, ITEM_interrupts},        // NV01_EVENT_OS_EVENT
    {0x80, ITEM_open_gpu},          // NV01_DEVICE_0
    {0x2080, ITEM_open_gpu},        // NV20_SUBDEVICE_0
    {0x9067, ITEM_create_channels}, // FERMI_CONTEXT_SHARE_A
    {0x90F1, ITEM_address_space},   // FERMI_VASPACE_A
    {0xA06C, ITEM_create_channels}, // KEPLER_CHANNEL_GROUP_A
};

// From Volta on, the high byte of these classes is the generation.
static const struct name class_families[] = {
    {0x6F, ITEM_create_channels}, // HOPPER_CHANNEL_GPFIFO_A
    {0xB5, ITEM_attach_engines},  // HOPPER_DMA_COPY_A
    {0xC0, ITEM_attach_engines},  // HOPPER_COMPUTE_A
};

static enum ledger_item find(const struct name *names, size_t count, int64_t number)
{
    for (size_t i = 0; i < count; i++)
        if (names[i].number == number)
            return names[i].item;
    return NO_ITEM;
}

enum ledger_item purpose_of(int64_t request, int64_t class)
{
    if (class <= 0)
        return find(requests, COUNT_OF(requests), request) ?: ITEM_unnamed_request;
    enum ledger_item item = find(classes, COUNT_OF(classes), class);
    if (!item && class >= 0xC300)
        item = find(class_families, COUNT_OF(class_families), class & 0xFF);
    return item ?: ITEM_unnamed_class;
}
