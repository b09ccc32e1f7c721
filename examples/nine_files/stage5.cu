#include "scratch.hpp"

__global__ void add5() { scratch[threadIdx.x] += 5; }
void stage5() { add5<<<1, 32>>>(); }
