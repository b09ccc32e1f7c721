#include "scratch.hpp"

__global__ void add2() { scratch[threadIdx.x] += 2; }
void stage2() { add2<<<1, 32>>>(); }
