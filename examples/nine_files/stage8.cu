#include "scratch.hpp"

__global__ void add8() { scratch[threadIdx.x] += 8; }
void stage8() { add8<<<1, 32>>>(); }
