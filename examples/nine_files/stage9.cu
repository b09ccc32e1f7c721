#include "scratch.hpp"

__global__ void add9() { scratch[threadIdx.x] += 9; }
void stage9() { add9<<<1, 32>>>(); }
