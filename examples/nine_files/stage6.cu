#include "scratch.hpp"

__global__ void add6() { scratch[threadIdx.x] += 6; }
void stage6() { add6<<<1, 32>>>(); }
