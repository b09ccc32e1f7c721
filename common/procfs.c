#include "common/procfs.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"

bool read_whole_file(const char *path, struct buffer *content)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char chunk[1024];
    for (ssize_t count; (count = read(fd, chunk, sizeof chunk)) > 0;)
        buffer_append(content, chunk, count);
    close(fd);
    buffer_append(content, "", 1);
    if (content->failed)
        return false;
    content->length--;
    return true;
}

bool read_process_stat(pid_t pid, struct process_stat *stat)
{
    enum {
        STATE = 3,
        PARENT,
        GROUP,
        SESSION,
        TERMINAL,
        CHILD_FAULTS = 11,
        START_TIME = 22
    }; // fields in proc(5)
    char path[32];
    struct buffer text = {0};
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    char *next = read_whole_file(path, &text) ? strrchr(text.data, ')') : NULL;
    bool found = next && strlen(next) > 3;
    if (found) {
        long long fields[START_TIME + 1];
        char state = next[2];
        next += 3;
        for (int i = PARENT; i <= START_TIME; i++)
            fields[i] = strtoll(next, &next, 10);
        *stat = (struct process_stat){state,
                                      (pid_t)fields[PARENT],
                                      (pid_t)fields[GROUP],
                                      (pid_t)fields[SESSION],
                                      (int)fields[TERMINAL],
                                      fields[START_TIME],
                                      fields[CHILD_FAULTS] > 0};
    }
    buffer_free(&text);
    return found;
}

uint64_t pid_space_id(void)
{
    struct buffer boot = {0};
    struct stat space = {0};
    read_whole_file("/proc/sys/kernel/random/boot_id", &boot);
    stat("/proc/self/ns/pid", &space);
    uint64_t id = hash_bytes(boot.data, boot.length) ^ space.st_ino;
    buffer_free(&boot);
    return id;
}
