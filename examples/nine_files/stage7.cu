#include "scratch.hpp"

__global__ void add7() { scratch[threadIdx.x] += 7; }
void stage7() { add7<<<1, 32>>>(); }
