#include "scratch.hpp"

__global__ void add1() { scratch[threadIdx.x] += 1; }
void stage1() { add1<<<1, 32>>>(); }
