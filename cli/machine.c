#include "cli/machine.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>

#include "util/pool.h"

struct installed_driver probe_driver(void)
{
    struct installed_driver driver = {dlopen("libcuda.so.1", RTLD_LAZY)};
    struct link_map *map;
    char real[PATH_MAX];
    if (!driver.library || dlinfo(driver.library, RTLD_DI_LINKMAP, &map) != 0)
        return driver;
    int (*get_version)(int *) = dlsym(driver.library, "cuDriverGetVersion");
    driver.path = copy(realpath(map->l_name, real) ?: map->l_name);
    driver.works = get_version && get_version(&(int){0}) == 0;
    return driver;
}
