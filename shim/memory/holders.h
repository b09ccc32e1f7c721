// How much memory each holder has. Allocations that are alike share a holder, so a process that
// allocates and frees for days needs no more room here, and little more in its trace.
#pragma once

#include "common/records.h"
#include "shim/base/base.h"

// `key` names the allocation, and `parent` what it goes with. `holder` needs no id.
void note_allocation(uint64_t key, uint64_t parent, uint64_t bytes,
                     const struct holder_record *holder);

struct freed {
    int64_t gpu_bytes;
    enum memory_use use;
};

// The parent of managed memory, which goes with the last context.
#define MANAGED_PARENT UINT64_C(1)

// Frees that allocation or, if there is none, all that have it as their parent.
struct freed note_free(uint64_t key);

// Keys have the kernel module's client in their upper half. This frees all of one client's.
void note_client_freed(uint32_t client);

// Writes what has changed. Early changes and peaks are written without this.
void record_holders(void);

// The trace then shows who held what at that moment, and whether a second try succeeded.
void note_failed_allocation(void);
