#include "observer/events.h"

#include <stdlib.h>

#include "common/cubin.h"
#include "common/text.h"
#include "observer/outbox.h"

// One of the driver's own modules. Most are never used, so each is fetched on its first launch.
struct system_module {
    struct system_module *next;
    struct elfImageLoaded_st loaded;
    uint32_t functions_loaded;
    void *cubin;
};

CUDBGAPI api;
bool detach_is_complete;

static struct system_module *modules;
static uint64_t devices_in_use;

static void *fetch_cubin(const struct elfImageLoaded_st *loaded, CUDBGElfImageType type)
{
    void *cubin = malloc(loaded->size);
    if (cubin && api->getElfImageByHandle(loaded->dev, loaded->handle, type, cubin, loaded->size) ==
                     CUDBG_SUCCESS)
        return cubin;
    free(cubin);
    return NULL;
}

static void tell_module(const struct elfImageLoaded_st *loaded)
{
    void *cubin = fetch_cubin(loaded, CUDBG_ELF_IMAGE_TYPE_NONRELOCATED);
    struct buffer zero_fills = {0};
    struct module_description module =
        describe_module(cubin ?: "", cubin ? loaded->size : 0, &zero_fills);
    if (module.record.key != hash_bytes(MARKER_KERNEL, strlen(MARKER_KERNEL)))
        outbox_add(&(struct message){TOLD_MODULE, .device = loaded->dev, .module = module},
                   zero_fills.data, zero_fills.length);
    buffer_free(&zero_fills);
    free(cubin);
}

static struct system_module **find_module(uint64_t handle)
{
    struct system_module **link = &modules;
    while (*link && (*link)->loaded.module != handle)
        link = &(*link)->next;
    return link;
}

// A lazily loaded function has no address in the cubin; the driver gives its section instead.
static unsigned section_at(const struct system_module *module, uint64_t entry)
{
    unsigned section = 0, count = module->functions_loaded;
    CUDBGLoadedFunctionInfo *functions = count ? calloc(count, sizeof *functions) : NULL;
    if (functions && api->getLoadedFunctionInfo(module->loaded.dev, module->loaded.module,
                                                functions, 0, count) == CUDBG_SUCCESS)
        for (unsigned i = 0; i < count; i++)
            section = functions[i].address == entry ? functions[i].sectionIndex : section;
    free(functions);
    return section;
}

static const char *kernel_at(const struct cubin *cubin, uint64_t entry, unsigned section)
{
    for (struct cubin_symbol symbol = {0}; cubin_next_symbol(cubin, &symbol);)
        if (symbol.kind == CUBIN_KERNEL && (symbol.value == entry || symbol.section == section))
            return symbol.name;
    return NULL;
}

static const char *kernel_name(const struct kernelReady_st *ready)
{
    struct system_module *module = *find_module(ready->module);
    struct cubin cubin;
    if (module && !module->cubin)
        module->cubin = fetch_cubin(&module->loaded, CUDBG_ELF_IMAGE_TYPE_RELOCATED);
    if (!module || !module->cubin || !cubin_open(&cubin, module->cubin, module->loaded.size))
        return "";
    return kernel_at(&cubin, ready->functionEntry, 0) ?: kernel_at(&cubin, ready->functionEntry, section_at(module, ready->functionEntry)) ?: "";
}

static void tell_launch(const struct kernelReady_st *ready)
{
    const char *name = kernel_name(ready);
    outbox_add(
        &(struct message){TOLD_LAUNCH, .device = ready->dev, .tid = ready->tid,
                          .grid_id = ready->gridId,
                          .grid = {true, ready->gridDim.x, ready->gridDim.y, ready->gridDim.z},
                          .block = {true, ready->blockDim.x, ready->blockDim.y, ready->blockDim.z}},
        name, strlen(name));
}

static void tell_fault(uint64_t devices)
{
    if (devices)
        outbox_add(&(struct message){TOLD_FAULT, .device = __builtin_ctzl(devices)}, "", 0);
}

static void note_image(const struct elfImageLoaded_st *loaded)
{
    struct system_module *module = NULL;
    if (!(loaded->properties & CUDBG_ELF_IMAGE_PROPERTIES_SYSTEM))
        tell_module(loaded);
    else if ((module = malloc(sizeof *module)))
        *module = (struct system_module){modules, *loaded};
    modules = module ?: modules;
}

static void forget_image(uint64_t handle)
{
    struct system_module **link = find_module(handle), *module = *link;
    if (module) {
        *link = module->next;
        free(module->cubin);
        free(module);
    }
}

static void handle(const CUDBGEvent *event)
{
    struct system_module *module;
    switch (event->kind) {
    case CUDBG_EVENT_CTX_CREATE:
        devices_in_use |= UINT64_C(1) << event->cases.contextCreate.dev % CUDBG_MAX_DEVICES;
        break;
    case CUDBG_EVENT_ELF_IMAGE_LOADED:
        note_image(&event->cases.elfImageLoaded);
        break;
    case CUDBG_EVENT_ELF_IMAGE_UNLOADED:
        forget_image(event->cases.elfImageUnloaded.module);
        break;
    case CUDBG_EVENT_FUNCTIONS_LOADED:
        if ((module = *find_module(event->cases.functionsLoaded.module)))
            module->functions_loaded = event->cases.functionsLoaded.count;
        break;
    case CUDBG_EVENT_KERNEL_READY:
        if (event->cases.kernelReady.type == CUDBG_KNL_TYPE_SYSTEM)
            tell_launch(&event->cases.kernelReady);
        break;
    case CUDBG_EVENT_ALL_DEVICES_SUSPENDED: // we set no breakpoint, so a broken warp hit a trap
        tell_fault(event->cases.allDevicesSuspended.faultedDevicesMask |
                   event->cases.allDevicesSuspended.brokenDevicesMask);
        break;
    case CUDBG_EVENT_DETACH_COMPLETE:
        detach_is_complete = true;
        break;
    default:
        break;
    }
}

static bool drain_queue(CUDBGEventQueueType queue)
{
    bool any = false;
    for (CUDBGEvent event;
         api->getNextEvent(queue, &event) == CUDBG_SUCCESS && event.kind != CUDBG_EVENT_INVALID;
         any = true)
        handle(&event);
    return any;
}

void drain_events(void)
{
    bool program_waits = drain_queue(CUDBG_EVENT_QUEUE_TYPE_SYNC);
    drain_queue(CUDBG_EVENT_QUEUE_TYPE_ASYNC);
    if (program_waits)
        api->acknowledgeSyncEvents();
}

void look_for_faults(void)
{
    for (unsigned device = 0; device < CUDBG_MAX_DEVICES; device++) {
        uint64_t faulted[CUDBG_MAX_SMS / 64] = {0}, any = 0;
        if (!(devices_in_use >> device & 1))
            continue;
        bool suspended_here = api->suspendDevice(device) == CUDBG_SUCCESS;
        api->readDeviceExceptionState(device, faulted, COUNT_OF(faulted));
        for (size_t i = 0; i < COUNT_OF(faulted); i++)
            any |= faulted[i];
        if (any)
            tell_fault(UINT64_C(1) << device);
        else if (suspended_here)
            api->resumeDevice(device);
    }
}
