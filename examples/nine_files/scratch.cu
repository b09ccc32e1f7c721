__device__ float scratch[3000];
