#include "sampler/mappings.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/procfs.h"
#include "sampler/journal.h"
#include "sampler/remote.h"

// "start-end permissions offset device inode path"
static void add_line(struct mappings *mappings, char *line, struct mapping_entry *previous)
{
    struct mapping_entry entry = {strtoul(line, &line, 16)};
    entry.end = strtoul(line + 1, &line, 16);
    bool is_code = strlen(line) > 5 && line[3] == 'x';
    entry.path = line + strcspn(line, "/");
    if (!*entry.path && !is_code)
        return;
    bool goes_on = strtoul(line + 5, NULL, 16) && same_text(previous->path, entry.path);
    entry.file_start = goes_on ? previous->file_start : entry.start;
    buffer_append(&mappings->entries, &entry, sizeof entry);
    if (*entry.path)
        *previous = entry;
}

void read_mappings(struct mappings *mappings)
{
    enum { TIMES_ITS_COST = 100 };
    char path[32];
    struct mapping_entry previous = {0};
    uint64_t start = journal_now();
    snprintf(path, sizeof path, "/proc/%d/maps", mappings->pid);
    mappings->text.length = 0;
    mappings->entries.length = 0;
    char *rest = read_whole_file(path, &mappings->text) ? mappings->text.data : NULL;
    for (char *line; (line = strsep(&rest, "\n")) && *line;)
        add_line(mappings, line, &previous);
    mappings->next_reading = start + TIMES_ITS_COST * (journal_now() - start);
}

void free_mappings(struct mappings *mappings)
{
    buffer_free(&mappings->text);
    buffer_free(&mappings->entries);
}

static int compare_address(const void *address, const void *element)
{
    const struct mapping_entry *entry = element;
    return (*(const uintptr_t *)address >= entry->end) -
           (*(const uintptr_t *)address < entry->start);
}

static struct mapping_entry *known_mapping(const struct mappings *mappings, uintptr_t address)
{
    size_t count = mappings->entries.length / sizeof(struct mapping_entry);
    return count ? bsearch(&address, mappings->entries.data, count, sizeof(struct mapping_entry),
                           compare_address)
                 : NULL;
}

struct mapping_entry *mapping_at(struct mappings *mappings, uintptr_t address)
{
    if (!known_mapping(mappings, address) && journal_now() >= mappings->next_reading)
        read_mappings(mappings);
    struct mapping_entry *entry = known_mapping(mappings, address);
    return entry && *entry->path ? entry : NULL;
}

uintptr_t bias_of(const struct mappings *mappings, const struct mapping_entry *entry)
{
    Elf64_Ehdr header;
    bool is_fixed =
        read_remote(&(pid_t){mappings->pid}, &header, entry->file_start, sizeof header) &&
        header.e_type == ET_EXEC;
    return is_fixed ? 0 : entry->file_start;
}

int64_t native_frame(struct mappings *mappings, int64_t caller, uintptr_t address)
{
    struct mapping_entry *entry = mapping_at(mappings, address);
    if (!entry)
        return caller;
    if (!entry->location) {
        struct stat status = {.st_size = UNKNOWN};
        stat(entry->path, &status);
        entry->location =
            journal_location((struct location_record){.object = entry->path,
                                                      .bytes = present(status.st_size),
                                                      .modified = present(status.st_mtime)});
    }
    return journal_frame(caller, entry->location, 0, address - bias_of(mappings, entry));
}
