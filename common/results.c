#include "common/results.h"

#include "common/text.h"

static const struct {
    int result;
    const char *meaning;
} meanings[] = {
    {0, "success"},
    {1, "invalid value"},
    {2, "out of memory"},
    {3, "not initialised"},
    {4, "the driver is shutting down"},
    {9, "invalid launch configuration"},
    {34, "the driver is a stub"},
    {35, "no driver, or one too old for this runtime"},
    {46, "the GPU is busy or unavailable"},
    {98, "invalid device function"},
    {100, "no GPU found"},
    {101, "invalid device"},
    {200, "invalid kernel image"},
    {201, "invalid context"},
    {209, "no kernel image for this GPU"},
    {218, "invalid PTX"},
    {221, "no PTX compiler found"},
    {222, "PTX too new for this driver"},
    {223, "JIT compilation is disabled"},
    {301, "file not found"},
    {304, "an operating system call failed"},
    {400, "invalid handle"},
    {500, "symbol not found"},
    {700, "illegal memory access"},
    {701, "too many registers or other resources for this launch"},
    {702, "launch timed out"},
    {704, "peer access already enabled"},
    {709, "the context was destroyed"},
    {710, "a device assert failed"},
    {715, "illegal instruction"},
    {716, "misaligned address"},
    {719, "a kernel failed"},
    {720, "cooperative launch too large"},
    {800, "not permitted"},
    {801, "not supported"},
    {802, "the system is not ready"},
    {803, "libcuda and the kernel module differ"},
    {804, "forward compatibility is not supported on this GPU"},
    {900, "not allowed during stream capture"},
    {901, "stream capture was invalidated"},
    {906, "the legacy stream would join a capture"},
    {912, "invalid cluster size"},
    {999, "unknown error"},
};

const char *result_meaning(long result)
{
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (meanings[i].result == result)
            return meanings[i].meaning;
    return "see CUresult in cuda.h";
}
