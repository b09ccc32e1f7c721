// This may run in a vfork child, so it takes no lock and changes nothing.
#include "shim/host/child_programs.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/settings.h"
#include "common/text.h"

bool find_program(const char *name, bool search_path, char *path, size_t size)
{
    if (!search_path || strchr(name, '/'))
        return (size_t)snprintf(path, size, "%s", name) < size && access(path, X_OK) == 0;
    for (const char *folder = getenv("PATH") ?: "/bin:/usr/bin";; folder++) {
        size_t length = strcspn(folder, ":");
        if ((size_t)snprintf(path, size, "%.*s%s%s", (int)length, folder, length ? "/" : "", name) <
                size &&
            access(path, X_OK) == 0)
            return true;
        folder += length;
        if (!*folder)
            return false;
    }
}

static bool is_one_of(const char *path, const char *const *names)
{
    for (; *names; names++)
        if (strcmp(file_name(path), *names) == 0)
            return true;
    return false;
}

bool is_gateway(const char *path)
{
    return is_one_of(path, (const char *const[]){"docker", "podman", "nerdctl", "apptainer",
                                                 "singularity", "enroot", "shifter", "ch-run",
                                                 "bwrap", "chroot", "ssh", NULL});
}

bool is_compiler(const char *path)
{
    return is_one_of(path, (const char *const[]){"ptxas", "ptxas-blackwell", "nvcc", "nvlink",
                                                 "fatbinary", "gcc", "g++", "cc", "c++", "clang",
                                                 "clang++", "ninja", NULL});
}

static bool is_static(int fd)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG "\2", SELFMAG + 1) != 0)
        return false;
    for (unsigned i = 0; i < header.e_phnum; i++)
        if (pread(fd, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) !=
                sizeof segment ||
            segment.p_type == PT_INTERP)
            return false;
    return true;
}

static enum reason_id why_file_is_out_of_reach(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return REASON_NONE;
    if ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
        (status.st_mode & S_ISGID && status.st_gid != getgid()))
        return REASON_SET_USER_ID;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool without_loader = fd >= 0 && is_static(fd);
    if (fd >= 0)
        close(fd);
    return without_loader ? REASON_STATIC_PROGRAM : REASON_NONE;
}

static const char *value_among(char *const variables[], const char *prefix)
{
    for (; variables && *variables; variables++)
        if (starts_with(*variables, prefix))
            return *variables + strlen(prefix);
    return NULL;
}

// The process may have become another user since the shim was loaded.
static bool can_read_shim(const char *preload)
{
    char path[512];
    const char *end = strstr(preload, SHIM_FILE) + strlen(SHIM_FILE), *start = end;
    while (start > preload && !strchr(": ", start[-1]))
        start--;
    snprintf(path, sizeof path, "%.*s", (int)(end - start), start);
    return *path != '/' || access(path, R_OK) == 0 || errno != EACCES;
}

enum reason_id why_out_of_reach(const char *path, char *const variables[], const char *run_folder)
{
    // Python's ctypes runs ldconfig with a cleared environment, and ldd runs the loader. Neither
    // uses CUDA.
    if (starts_with(file_name(path), "ldconfig") || starts_with(file_name(path), "ld-linux"))
        return REASON_NONE;
    const char *preload = value_among(variables, "LD_PRELOAD=");
    if (!preload || !strstr(preload, SHIM_FILE))
        return REASON_PRELOAD_REMOVED;
    if (run_folder && !same_text(value_among(variables, ENV_RUN_FOLDER "="), run_folder))
        return REASON_SETTINGS_REMOVED;
    return can_read_shim(preload) ? why_file_is_out_of_reach(path) : REASON_PRELOAD_UNREADABLE;
}
