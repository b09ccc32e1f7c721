#include "shim/count/maintenance.h"

DEFINE_LOCK(maintenance_lock, RANK_MAINTENANCE);

bool begin_maintenance(uint64_t patience)
{
    if (process_is_past_cuda || !lock_within(&maintenance_lock, patience))
        return false;
    if (process_is_past_cuda)
        end_maintenance();
    return !process_is_past_cuda;
}

void end_maintenance(void)
{
    unlock(&maintenance_lock);
}
