#include "common/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/format.h"

// Growing the descriptor table past its first 64 entries stalls a threaded process for an RCU grace
// period, so stay just below that.
enum { FIRST_HIGH_DESCRIPTOR = 60 };

int move_to_high_descriptor(int fd)
{
    int moved = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, FIRST_HIGH_DESCRIPTOR);
    if (moved < 0)
        return fd;
    close(fd);
    return moved;
}

bool trace_file_create(struct trace_file *file, const char *folder, const char *stem)
{
    // A pid comes back after exec, and after it wraps around.
    for (int attempt = 1; attempt < 1000; attempt++) {
        char serial[16] = "";
        if (attempt > 1)
            snprintf(serial, sizeof serial, ".%d", attempt);
        if (snprintf(file->path, sizeof file->path, "%s/%s%s" TRACE_SUFFIX, folder, stem, serial) >=
            (int)sizeof file->path) {
            errno = ENAMETOOLONG;
            return false;
        }
        int fd = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
        if (fd < 0 && errno == EEXIST)
            continue;
        struct stat status;
        if (fd < 0 || fstat(fd, &status) != 0)
            return false;
        file->fd = move_to_high_descriptor(fd);
        file->device = status.st_dev;
        file->inode = status.st_ino;
        return true;
    }
    return false;
}

static bool descriptor_is_ours(const struct trace_file *file, struct stat *status)
{
    return fstat(file->fd, status) == 0 && status->st_dev == file->device &&
           status->st_ino == file->inode;
}

bool write_within_limit(int fd, off_t size, const void *bytes, size_t count)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size + count > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    for (const char *next = bytes; count;) {
        ssize_t written = write(fd, next, count);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        next += written;
        count -= written;
    }
    return true;
}

bool trace_file_append(struct trace_file *file, const void *bytes, size_t count)
{
    struct stat status;
    // The program may have closed our descriptor and opened a file of its own under that number.
    if (!descriptor_is_ours(file, &status)) {
        file->fd = move_to_high_descriptor(open(file->path, O_WRONLY | O_APPEND | O_CLOEXEC));
        if (file->fd < 0 || !descriptor_is_ours(file, &status))
            return false;
    }
    return write_within_limit(file->fd, status.st_size, bytes, count);
}

void trace_file_vacate(struct trace_file *file, bool keep)
{
    struct stat status;
    int fd = file->fd;
    if (!descriptor_is_ours(file, &status))
        return;
    if (keep)
        file->fd = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_HIGH_DESCRIPTOR);
    close(fd);
}

void trace_file_close(struct trace_file *file)
{
    struct stat status;
    if (descriptor_is_ours(file, &status))
        close(file->fd);
    file->fd = -1;
}
