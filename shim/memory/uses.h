// Infers what each allocation is for, from the call that the thread is in and from its size.
#pragma once

#include "common/records.h"
#include "shim/cuda/call.h"

// The kernel module has allocated or freed something, on this thread.
void note_driver_allocation(uint64_t key, uint64_t parent, enum memory_place place, uint64_t bytes);
void note_driver_free(uint64_t key);

// Before a context is created on the device.
void note_new_context(int device, uint64_t resident_threads);

// After a call that succeeded. Managed memory and limits pass through no request that we read.
void note_memory_call(struct call *call);

// Records the peak of resident host memory, if it has risen.
void record_resident_memory(void);
