// Records of calls, and of the GPU's time for them.
#pragma once

#include "analysis/load/loading.h"

void load_entry(struct loading *loading, const struct enter_record *record);
struct call *load_call(struct loading *loading, const struct call_record *record);
void load_gpu_time(struct loading *loading, const struct gpu_time_record *record);

// 0 stands for all that have no name.
struct kernel *kernel_with_id(struct loading *loading, int64_t id);
