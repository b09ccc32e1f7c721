#include "scratch.hpp"

__global__ void add4() { scratch[threadIdx.x] += 4; }
void stage4() { add4<<<1, 32>>>(); }
