// Lends the fake driver a cubin with the names of the real driver's kernels.
extern "C" __global__ void memset32()
{
}

extern "C" __global__ void memset8()
{
}
