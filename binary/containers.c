#include "binary/containers.h"

#include <ar.h>
#include <errno.h>
#include <fcntl.h>
#include <libelf.h>
#include <limits.h>
#include <minizip/unzip.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"

enum file_kind { OTHER_FILE, ELF_FILE, ARCHIVE, THIN_ARCHIVE, WHEEL };

struct container {
    const char *path;
    elf_visitor *visit;
    void *data;
};

static enum file_kind kind_of(int fd)
{
    char start[SARMAG + 1] = "";
    if (pread(fd, start, SARMAG, 0) < 0)
        return OTHER_FILE;
    if (starts_with(start, ELFMAG))
        return ELF_FILE;
    if (same_text(start, ARMAG))
        return ARCHIVE;
    if (same_text(start, "!<thin>\n"))
        return THIN_ARCHIVE;
    return starts_with(start, "PK\3\4") || starts_with(start, "PK\5\6") ? WHEEL : OTHER_FILE;
}

// A pipe with no writer would never open.
static int open_file(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

bool is_binary_file(const char *path)
{
    int fd = open_file(path);
    enum file_kind kind = kind_of(fd);
    close(fd);
    return kind != OTHER_FILE;
}

static const char *too_many_members(void)
{
    return format("it has more than %d members", MAX_MEMBERS);
}

static bool is_too_large(uint64_t bytes)
{
    return bytes > (uint64_t)MAX_MEMBER_GIB << 30;
}

static const char *too_large(const char *member)
{
    return format("%s is larger than %d GiB", member, MAX_MEMBER_GIB);
}

static bool write_all(int fd, const char *bytes, size_t count)
{
    for (ssize_t written; count; bytes += written, count -= written)
        if ((written = write(fd, bytes, count)) <= 0)
            return false;
    return true;
}

// Closes the member's descriptor. `problem` is what went wrong in filling it.
static const char *visit_member(const struct container *container, const char *name, int fd,
                                const char *problem)
{
    static int64_t serial; // tells apart members that have one name and size
    struct binary_id file = {format("%s(%s)", container->path, name), NULL, lseek(fd, 0, SEEK_END),
                             ++serial, fd};
    problem = problem ?: container->visit(&file, true, container->data);
    close(fd);
    return problem ? format("%s: %s", name, problem) : NULL;
}

static const char *visit_archive_member(const struct container *container, Elf *member)
{
    size_t size;
    const char *bytes = elf_rawfile(member, &size), *name = elf_getarhdr(member)->ar_name;
    if (!bytes || size < SELFMAG || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (is_too_large(size))
        return too_large(name);
    int fd = memfd_create("member", MFD_CLOEXEC);
    return visit_member(container, name, fd, write_all(fd, bytes, size) ? NULL : strerror(errno));
}

// libelf ends quietly where an archive is cut short, but the index knows of the later members.
static bool index_is_whole(Elf *archive, int64_t size)
{
    size_t count;
    const Elf_Arsym *symbols = elf_getarsym(archive, &count);
    for (size_t i = 0; symbols && i < count; i++)
        if ((int64_t)symbols[i].as_off >= size)
            return false;
    return symbols;
}

static const char *read_archive(const struct container *container, int fd, int64_t size)
{
    Elf *archive = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const char *problem = NULL;
    int64_t end = SARMAG, count = 0;
    bool has_index = false;
    Elf_Cmd command = ELF_C_READ_MMAP;
    for (Elf *member; archive && !problem && (member = elf_begin(fd, command, archive));) {
        const Elf_Arhdr *header = elf_getarhdr(member);
        end = header ? elf_getbase(member) + header->ar_size : INT64_MAX;
        has_index |= header && same_text(header->ar_name, "/");
        if (++count > MAX_MEMBERS)
            problem = too_many_members();
        else if (end <= size)
            problem = visit_archive_member(container, member);
        command = elf_next(member);
        elf_end(member);
    }
    bool is_whole =
        (end == size || end + end % 2 == size) && (!has_index || index_is_whole(archive, size));
    elf_end(archive);
    return problem ?: is_whole ? NULL : "the archive is damaged or cut short";
}

// Opens the current member if it is an ELF file, and leaves it after its magic number.
static bool open_elf_member(unzFile wheel, const char **problem)
{
    char magic[SELFMAG];
    int length =
        unzOpenCurrentFile(wheel) == UNZ_OK ? unzReadCurrentFile(wheel, magic, sizeof magic) : -1;
    if (length < 0)
        *problem = "it is damaged, or packed in a way that wheels are not";
    return length == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static const char *unpack_member(unzFile wheel, int fd)
{
    static char chunk[1 << 18];
    int length = snprintf(chunk, sizeof chunk, ELFMAG);
    for (; length > 0; length = unzReadCurrentFile(wheel, chunk, sizeof chunk))
        if (!write_all(fd, chunk, length))
            return strerror(errno);
    return length < 0 || unzCloseCurrentFile(wheel) != UNZ_OK ? "it is damaged" : NULL;
}

// With no container it only checks the limits, so that a refusal is quick.
static const char *walk_wheel(unzFile wheel, uint64_t members, const struct container *container)
{
    const char *problem = NULL;
    uint64_t total = 0;
    for (uint64_t i = 0; i < members && !problem; i++) {
        char name[PATH_MAX] = "";
        unz_file_info64 member;
        if ((i ? unzGoToNextFile(wheel) : unzGoToFirstFile(wheel)) != UNZ_OK ||
            unzGetCurrentFileInfo64(wheel, &member, name, sizeof name - 1, NULL, 0, NULL, 0) !=
                UNZ_OK)
            return "the wheel is damaged";
        if (!open_elf_member(wheel, &problem)) {
            problem = problem ? format("%s: %s", name, problem) : NULL;
        } else if (is_too_large(member.uncompressed_size)) {
            problem = too_large(name);
        } else if ((total += member.uncompressed_size) > (uint64_t)MAX_UNPACKED_GIB << 30) {
            problem = format("its binaries unpack to more than %d GiB", MAX_UNPACKED_GIB);
        } else if (container) {
            int fd = memfd_create("member", MFD_CLOEXEC);
            problem = visit_member(container, name, fd, unpack_member(wheel, fd));
        }
    }
    return problem;
}

static const char *read_wheel(const struct container *container)
{
    unz_global_info64 contents;
    unzFile wheel = unzOpen64(container->path);
    if (!wheel)
        return "the wheel is damaged or cut short";
    unzGetGlobalInfo64(wheel, &contents);
    const char *problem = contents.number_entry > MAX_MEMBERS
                              ? too_many_members()
                              : walk_wheel(wheel, contents.number_entry, NULL);
    problem = problem ?: walk_wheel(wheel, contents.number_entry, container);
    unzClose(wheel);
    return problem;
}

static const char *read_file(const struct container *container, int fd)
{
    char real[PATH_MAX];
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file";
    switch (kind_of(fd)) {
    case ELF_FILE:
        return container->visit(
            &(struct binary_id){copy(realpath(container->path, real) ?: container->path), NULL,
                                status.st_size, status.st_mtime, fd},
            false, container->data);
    case ARCHIVE:
        return read_archive(container, fd, status.st_size);
    case THIN_ARCHIVE:
        return "a thin archive holds no code: name its objects";
    case WHEEL:
        return read_wheel(container);
    default:
        return "it is not an executable, library, object, archive or wheel";
    }
}

const char *each_elf_file(const char *path, elf_visitor *visit, void *data)
{
    int fd = open_file(path);
    if (fd < 0)
        return strerror(errno);
    elf_version(EV_CURRENT);
    const char *problem = read_file(&(struct container){path, visit, data}, fd);
    close(fd);
    return problem;
}
