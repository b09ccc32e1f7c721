// Stores the id that the driver gave this launch, which is one more than the launches before it.
extern "C" __global__ void ctxtrace_marker(volatile unsigned long long *word)
{
    unsigned long long id;
    asm volatile("mov.u64 %0, %%gridid;" : "=l"(id));
    *word = id;
}
