// A module that uses dynamic parallelism takes a grid id that is no launch.
#include "scenario.hpp"

__global__ void child(int *counter)
{
    atomicAdd(counter, 1);
}

__global__ void parent(int *counter)
{
    child<<<1, 2>>>(counter);
}

int main()
{
    int *counter = new_zeros();
    parent<<<1, 1>>>(counter);
    print_total(counter);
}
