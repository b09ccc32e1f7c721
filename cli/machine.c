#include "cli/machine.h"

#include <dlfcn.h>

#include "util/pool.h"

struct installed_driver probe_driver(void)
{
    struct installed_driver driver = {dlopen("libcuda.so.1", RTLD_LAZY)};
    if (!driver.library)
        return driver;
    int (*get_version)(int *) = dlsym(driver.library, "cuDriverGetVersion");

    driver.works = get_version && get_version(&(int){0}) == 0;
    return driver;
}
