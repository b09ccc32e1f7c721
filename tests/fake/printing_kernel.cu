// While a kernel like this is queued, CUPTI's flush waits for it.
#include <cstdio>

__global__ void greet()
{
    printf("hello\n");
}
