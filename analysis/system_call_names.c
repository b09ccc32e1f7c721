// The numbers and the names in comments are from NVIDIA's open-gpu-kernel-modules.
#include "analysis/system_call_names.h"

#include "util/pool.h"

#define RM(number) ('F' << 8 | (number))

struct name {
    int64_t number;
    const char *words;
};

static const struct name requests[] = {
    {0, "opening the device files"},
    {RM(0x27), "pinning host memory"},              // NV_ESC_RM_ALLOC_MEMORY
    {RM(0x29), "freeing driver objects"},           // NV_ESC_RM_FREE
    {RM(0x2A), "querying and configuring the GPU"}, // NV_ESC_RM_CONTROL
    {RM(0x4E), "mapping memory"},                   // NV_ESC_RM_MAP_MEMORY
    {RM(0x4F), "mapping memory"},                   // NV_ESC_RM_UNMAP_MEMORY
    {RM(0x57), "mapping memory"},                   // NV_ESC_RM_MAP_MEMORY_DMA
    {RM(0x5E), "mapping memory"},                   // NV_ESC_RM_UPDATE_DEVICE_MAPPING_INFO
    {RM(201), "opening the device files"},          // NV_ESC_REGISTER_FD
    {RM(206), "setting up interrupts"},             // NV_ESC_ALLOC_OS_EVENT
    {RM(212), "waking the GPU"},                    // NV_ESC_ATTACH_GPUS_TO_FD
    {RM(218), "opening the device files"},          // NV_ESC_WAIT_OPEN_COMPLETE
    {0x30000001, "starting UVM"},                   // UVM_INITIALIZE
    {25, "setting up the GPU's address space"},     // UVM_REGISTER_GPU_VASPACE
    {27, "registering channels with UVM"},          // UVM_REGISTER_CHANNEL
    {29, "enabling peer access"},                   // UVM_ENABLE_PEER_ACCESS
    {33, "mapping memory"},                         // UVM_MAP_EXTERNAL_ALLOCATION
    {37, "registering the GPU with UVM"},           // UVM_REGISTER_GPU
    {68, "allocating semaphores"},                  // UVM_ALLOC_SEMAPHORE_POOL
    {73, "mapping memory"},                         // UVM_CREATE_EXTERNAL_RANGE
    {75, "starting UVM"},                           // UVM_MM_INITIALIZE
};

static const struct name classes[] = {
    {0x3E, "allocating pinned host memory"},        // NV01_MEMORY_SYSTEM
    {0x40, "allocating GPU memory"},                // NV01_MEMORY_LOCAL_USER
    {0x41, "connecting to the kernel module"},      // NV01_ROOT_CLIENT
    {0x79, "setting up interrupts"},                // NV01_EVENT_OS_EVENT
    {0x80, "opening the GPU"},                      // NV01_DEVICE_0
    {0x2080, "opening the GPU"},                    // NV20_SUBDEVICE_0
    {0x9067, "creating channels"},                  // FERMI_CONTEXT_SHARE_A
    {0x90F1, "setting up the GPU's address space"}, // FERMI_VASPACE_A
    {0xA06C, "creating channels"},                  // KEPLER_CHANNEL_GROUP_A
};

// From Volta on, the high byte of these classes is the generation.
static const struct name class_families[] = {
    {0x6F, "creating channels"},             // HOPPER_CHANNEL_GPFIFO_A
    {0xB5, "attaching engines to channels"}, // HOPPER_DMA_COPY_A
    {0xC0, "attaching engines to channels"}, // HOPPER_COMPUTE_A
};

static const char *find(const struct name *names, size_t count, int64_t number)
{
    for (size_t i = 0; i < count; i++)
        if (names[i].number == number)
            return names[i].words;
    return NULL;
}

const char *system_call_name(int64_t request, int64_t class)
{
    if (class <= 0)
        return find(requests, COUNT_OF(requests), request) ?: format("ioctl %#lx", request);
    const char *family =
        class >= 0xC300 ? find(class_families, COUNT_OF(class_families), class & 0xFF) : NULL;
    return find(classes, COUNT_OF(classes), class) ?: family ?: format("allocating an object of class %#lx", class);
}
