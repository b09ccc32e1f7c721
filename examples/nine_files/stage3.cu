#include "scratch.hpp"

__global__ void add3() { scratch[threadIdx.x] += 3; }
void stage3() { add3<<<1, 32>>>(); }
