#include "shim/cuda/call.h"

uint64_t next_call_id(void)
{
    static _Atomic uint64_t last_id;
    return ++last_id;
}
