// Lists the entries of every fatbin in a binary, as binary/fatbin.c reads them. It also unpacks
// every sixteenth, and fails if that does not give what the entry claims to be.
#include <stdlib.h>
#include <sys/stat.h>

#include "binary/binary.h"
#include "binary/fatbin.h"
#include "common/cubin.h"

static bool unpacks(const struct fatbin_entry *entry)
{
    unsigned char *content = fatbin_unpack(entry);
    bool good = content &&
                (entry->kind == FATBIN_PTX ? strstr((char *)content, ".target") != NULL
                                           : cubin_open(&(struct cubin){0}, content, entry->size));
    free(content);
    return good;
}

int main(int argc, char **argv)
{
    struct stat status;
    struct binary *binary =
        argc == 2 && stat(argv[1], &status) == 0
            ? binary_open(&(struct binary_id){argv[1], NULL, status.st_size, status.st_mtime}, NULL)
            : NULL;
    if (!binary)
        return 2;
    struct section section = binary_section(binary, ".nv_fatbin");
    size_t count = 0;
    for (size_t offset = 0; offset < section.size; offset = (offset + 8) & ~(size_t)7) {
        struct fatbin fatbin;
        if (!fatbin_open(&fatbin, section.data + offset, section.size - offset))
            continue;
        for (struct fatbin_entry entry; fatbin_next(&fatbin, &entry);) {
            printf("%s_%u\n", entry.kind == FATBIN_PTX ? "ptx" : "cubin", entry.architecture);
            if (count++ % 16 == 0 && !unpacks(&entry))
                return 1;
        }
        offset = fatbin.end - section.data - 1;
    }
    binary_close(binary);
    return 0;
}
