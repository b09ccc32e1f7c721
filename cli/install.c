#include "cli/install.h"

#include <limits.h>
#include <unistd.h>

#include "binary/binary.h"
#include "common/settings.h"
#include "report/layout/terminal.h"

const char *installed_path(const char *relative_to_libdir)
{
    char program[PATH_MAX] = "";
    if (!realpath("/proc/self/exe", program))
        quit(EXIT_TROUBLE, "cannot find my own file: is /proc mounted?");
    return tidy_path(format("%s/../" BINDIR_TO_LIBDIR "/%s", program, relative_to_libdir));
}

const char *shim_path(int status)
{
    const char *path = installed_path(SHIM_FILE);
    if (access(path, R_OK) != 0)
        quit(status, "%s is missing: install ctxtrace again", path);
    if (strpbrk(path, " :"))
        quit(status,
             "LD_PRELOAD cannot take %s: install ctxtrace in a folder with no space or colon in "
             "its path",
             path);
    return path;
}
