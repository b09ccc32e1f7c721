// Stands behind the shim's ioctl, where the kernel would, in programs that are linked with it.
#include "tests/fake/kernel_module.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

const int fake_kernel_module;

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    struct allocate_request *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (fd != CONTROL_DEVICE)
        return (int)syscall(SYS_ioctl, fd, request, argument);
    if (request == RM_ALLOC && !getenv("FAKE_OTHER_LAYOUT"))
        argument->memory->limit = argument->memory->size - 1;
    return 0;
}
