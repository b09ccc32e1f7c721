#include "shim/cuda/operations.h"

#include "shim/base/self.h"
#include "shim/cuda/contexts.h"
#include "shim/cuda/driver.h"
#include "shim/cuda/slot_counts.h"

_Atomic bool has_managed_memory;

enum place { ANYWHERE, ON_DEVICE, ON_HOST, PINNED, MANAGED };

// How the functions whose names begin so take their arguments. The first that fits is the one.
static const struct form {
    const char *prefix;
    enum { NO_RULE, MEMSET, MEMSET_2D, COPY, COPY_2D, COPY_3D } layout;
    unsigned value_bytes;
    enum place to, from;
} forms[] = {
    {"cuMemsetD2D8", MEMSET_2D, 1, ON_DEVICE},
    {"cuMemsetD2D16", MEMSET_2D, 2, ON_DEVICE},
    {"cuMemsetD2D32", MEMSET_2D, 4, ON_DEVICE},
    {"cuMemsetD8", MEMSET, 1, ON_DEVICE},
    {"cuMemsetD16", MEMSET, 2, ON_DEVICE},
    {"cuMemsetD32", MEMSET, 4, ON_DEVICE},
    {"cuMemcpyDtoD", COPY, 0, ON_DEVICE, ON_DEVICE},
    {"cuMemcpyHtoD", COPY, 0, ON_DEVICE, ON_HOST},
    {"cuMemcpyDtoH", COPY, 0, ON_HOST, ON_DEVICE},
    {"cuMemcpy_", COPY},
    {"cuMemcpyAsync", COPY},
    {"cuMemcpy2D", COPY_2D},
    {"cuMemcpy3D_", COPY_3D},
    {"cuMemcpy3DAsync", COPY_3D},
    {"", NO_RULE},
};

static const struct form *form_of(const struct entry_point *entry)
{
    static const struct form *_Atomic known[EXPORT_SLOTS];
    const struct form *form =
        atomic_load_explicit(&known[entry - entry_points], memory_order_relaxed);
    if (LIKELY(form))
        return form;
    const char *symbol = same_text(entry->symbol, "cuMemcpy") ? "cuMemcpy_" : entry->symbol;
    for (form = forms; !starts_with(symbol, form->prefix);)
        form++;
    known[entry - entry_points] = form;
    return form;
}

struct memory {
    enum place place;
    int device;
};

// This question never fails, not even for an address that the driver does not know.
static struct memory memory_at(uint64_t address, enum place named)
{
    if (named != ANYWHERE && !has_managed_memory && only_device != SEVERAL_DEVICES)
        return (struct memory){named};
    unsigned type = 0, managed = 0;
    int device = 0;
    self.depth++;
    CUresult result = driver.pointer_attributes(
        3,
        (CUpointer_attribute[]){CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL},
        (void *[]){&type, &managed, &device}, address);
    self.depth--;
    if (result != CUDA_SUCCESS)
        return (struct memory){named};
    if (managed)
        return (struct memory){MANAGED};
    if (type == CU_MEMORYTYPE_DEVICE)
        return (struct memory){ON_DEVICE, device};
    return (struct memory){type == CU_MEMORYTYPE_HOST ? PINNED : ON_HOST};
}

static enum route route_of_copy(struct memory to, struct memory from)
{
    if (to.place == ANYWHERE || from.place == ANYWHERE)
        return ROUTE_UNKNOWN;
    if (to.place == MANAGED)
        return from.place == ON_HOST ? ROUTE_FROM_PAGEABLE : ROUTE_MANAGED;
    if (from.place == MANAGED)
        return to.place == ON_HOST ? ROUTE_TO_PAGEABLE : ROUTE_MANAGED;
    if (to.place != ON_DEVICE || from.place != ON_DEVICE)
        return ROUTE_COPY_ENGINE;
    return to.device == from.device ? ROUTE_DEVICE : ROUTE_UNKNOWN;
}

// One side of a 2D or 3D copy, which the structure may give as a host or a device pointer.
static struct memory side_of_copy(CUmemorytype type, const void *host, CUdeviceptr device,
                                  uint64_t offset, uint64_t *address)
{
    *address = (type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device) + offset;
    if (type == CU_MEMORYTYPE_ARRAY)
        return (struct memory){ANYWHERE};
    if (type == CU_MEMORYTYPE_UNIFIED)
        return memory_at(*address, ANYWHERE);
    return memory_at(*address, type == CU_MEMORYTYPE_HOST ? ON_HOST : ON_DEVICE);
}

static struct operation read_3d_copy(const CUDA_MEMCPY3D *copy)
{
    struct operation is = {.width = copy->Height && copy->Depth ? copy->WidthInBytes : 0,
                           .rows = copy->Height,
                           .layers = copy->Depth,
                           .to_pitch = copy->dstPitch,
                           .from_pitch = copy->srcPitch};
    uint64_t to_row = copy->dstZ * copy->dstHeight + copy->dstY,
             from_row = copy->srcZ * copy->srcHeight + copy->srcY;
    is.route = route_of_copy(side_of_copy(copy->dstMemoryType, copy->dstHost, copy->dstDevice,
                                          to_row * copy->dstPitch + copy->dstXInBytes, &is.to),
                             side_of_copy(copy->srcMemoryType, copy->srcHost, copy->srcDevice,
                                          from_row * copy->srcPitch + copy->srcXInBytes, &is.from));
    return is;
}

static struct operation read_2d_copy(const CUDA_MEMCPY2D *copy)
{
#define SIDE(side)                                                              \
    .side##XInBytes = copy->side##XInBytes, .side##Y = copy->side##Y,           \
    .side##MemoryType = copy->side##MemoryType, .side##Host = copy->side##Host, \
    .side##Device = copy->side##Device, .side##Pitch = copy->side##Pitch
    return read_3d_copy(&(CUDA_MEMCPY3D){SIDE(src), SIDE(dst), .WidthInBytes = copy->WidthInBytes,
                                         .Height = copy->Height, .Depth = 1});
}

static struct operation read_memset(const struct form *form, const uint64_t *a)
{
    struct operation is = {.to = a[0], .width = a[2] * form->value_bytes};
    if (form->layout == MEMSET_2D)
        is = (struct operation){.to = a[0],
                                .to_pitch = a[1],
                                .width = a[4] ? a[3] * form->value_bytes : 0,
                                .rows = a[4]};
    is.value_bytes = form->value_bytes;
    is.route = memory_at(is.to, form->to).place == MANAGED ? ROUTE_MANAGED : ROUTE_DEVICE;
    return is;
}

struct operation read_operation(const struct call *call)
{
    const struct form *form = form_of(call->entry);
    const uint64_t *a = call->arguments;
    switch (form->layout) {
    case MEMSET:
    case MEMSET_2D:
        return read_memset(form, a);
    case COPY:
        return (struct operation){
            route_of_copy(memory_at(a[0], form->to), memory_at(a[1], form->from)), a[0], a[1],
            a[2]};
    case COPY_2D:
        return read_2d_copy((const void *)a[0]);
    case COPY_3D:
        return read_3d_copy((const void *)a[0]);
    default:
        return (struct operation){ROUTE_UNKNOWN};
    }
}
