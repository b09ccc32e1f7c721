// Records of what CUDA calls led to.
#pragma once

#include "analysis/load/loading.h"

// Says whether the record was one of those, or a call.
bool load_cuda_record(struct loading *loading, const struct record *record);

void finish_cuda_records(struct loading *loading);
