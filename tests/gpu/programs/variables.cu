// A variable of each kind that the driver clears, or does not, as the module loads.
__device__ char at_the_threshold[4096], past_it[4100], odd[70001], large[(20 << 20) + 4];
__device__ float initialised[4096] = {1};
__constant__ float constant[4096];
__managed__ char managed[16384], small_managed[100];
template <typename Type> __device__ Type of_each_type[4096];

__global__ void touch(int i)
{
    at_the_threshold[i]++, past_it[i]++, odd[i]++, large[i]++, managed[i]++, small_managed[i]++;
    initialised[i] += constant[i] + of_each_type<float>[i]++ + of_each_type<double>[i]++;
}

int main()
{
    touch<<<1, 1>>>(1);
    return cudaDeviceSynchronize();
}
