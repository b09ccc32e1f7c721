// A preload that makes each write to a trace as slow as on a struggling network file system.
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

ssize_t write(int fd, const void *bytes, size_t count)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".jsonl"))
        usleep(150 * 1000);
    return ((__typeof__(&write))dlsym(RTLD_NEXT, "write"))(fd, bytes, count);
}
