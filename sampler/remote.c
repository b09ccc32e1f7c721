#include "sampler/remote.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

// Copying takes time too, so these are smaller than the machine's pages.
enum { PAGE = 1024, PAGES = 256 };

static struct page {
    uint64_t moment;
    uintptr_t address;
    pid_t pid;
    char bytes[PAGE];
} pages[PAGES];
static uint64_t moment = 1;

void forget_remote_pages(void)
{
    moment++;
}

static const struct page *page_at(pid_t pid, uintptr_t address)
{
    struct page *page = &pages[address / PAGE % PAGES];
    if (page->moment == moment && page->address == address && page->pid == pid)
        return page;
    bool is_read = process_vm_readv(pid, &(struct iovec){page->bytes, PAGE}, 1,
                                    &(struct iovec){(void *)address, PAGE}, 1, 0) == PAGE;
    page->moment = is_read ? moment : 0;
    page->address = address;
    page->pid = pid;
    return is_read ? page : NULL;
}

bool read_remote(void *pid, void *to, uintptr_t from, size_t size)
{
    for (size_t done = 0, count; done < size; done += count) {
        size_t offset = (from + done) % PAGE;
        const struct page *page = page_at(*(const pid_t *)pid, from + done - offset);
        if (!page)
            return false;
        count = size - done < PAGE - offset ? size - done : PAGE - offset;
        memcpy((char *)to + done, page->bytes + offset, count);
    }
    return true;
}

void read_remote_text(pid_t pid, uintptr_t from, char *text, size_t size)
{
    size_t length = 0;
    while (length + 1 < size && read_remote(&pid, text + length, from + length, 1) && text[length])
        length++;
    text[length] = '\0';
}

int open_proc_file(pid_t pid, const char *pattern, ...)
{
    char path[96];
    va_list arguments;
    int length = snprintf(path, sizeof path, "/proc/%d/", pid);
    va_start(arguments, pattern);
    vsnprintf(path + length, sizeof path - length, pattern, arguments);
    va_end(arguments);
    return open(path, O_RDONLY | O_CLOEXEC);
}

ssize_t reread(int fd, char *text, size_t size)
{
    ssize_t length = pread(fd, text, size - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    return length;
}
