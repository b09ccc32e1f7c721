// The CUDA runtime's calls. Linked statically, it shows them to CUPTI alone.
#pragma once

#include "cupti_tracer/library.h"

void on_runtime_call(CUpti_CallbackId id, const CUpti_CallbackData *data);
