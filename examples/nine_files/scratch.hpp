#pragma once

#ifdef SCRATCH_DEFINED_ONCE
extern __device__ float scratch[3000]; // the fix: scratch.cu defines it; build with -rdc=true
#else
static __device__ float scratch[3000]; // static, so each source file gets a copy to zero-fill
#endif
