#include "binary/umbrella.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "binary/declarations.h"
#include "binary/frames.h"
#include "binary/symbol_names.h"
#include "common/procfs.h"

enum { MAX_HEADER_MIB = 8, MAX_FILES = 20000 };

struct search {
    struct binary *binary;
    const text_list *depfile;
    text_list known, roots; // files that the compiler is known to have read, and include folders
    struct map found;       // by name
};

static bool is_readable(const struct search *search, const char *path)
{
    struct stat status;
    return stat(local_path(search->binary->sysroot, path), &status) == 0 &&
           S_ISREG(status.st_mode) && status.st_size >> 20 < MAX_HEADER_MIB;
}

static text_list included_names(const struct search *search, const char *path)
{
    text_list names = {0};
    struct buffer text = {0};
    char *rest = is_readable(search, path) &&
                         read_whole_file(local_path(search->binary->sysroot, path), &text)
                     ? text.data
                     : NULL;
    check_encoding((const char **)&rest, rest ? text.length : 0);
    for (char *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t");
        if (*line != '#' || !starts_with(line += 1 + strspn(line + 1, " \t"), "include"))
            continue;
        line += strcspn(line, "<\"");
        if (*line)
            APPEND(names, copy_span(line + 1, strcspn(line + 1, ">\"")));
    }
    buffer_free(&text);
    return names;
}

static bool was_read(const struct search *search, const char *path)
{
    if (!search->depfile)
        return is_readable(search, path);
    return *map_text((struct map *)&search->found, format("\n%s", path)) != NULL;
}

static const char *locate(struct search *search, const char *name, const char *includer)
{
    const char *beside = tidy_path(format("%s%s", folder_of(includer), name));
    if (!same_text(beside, includer) && was_read(search, beside))
        return beside;
    const char **found = (const char **)map_text(&search->found, name);
    if (!*found) {
        *found = "";
        each(root, search->roots)
            if (!**found && was_read(search, tidy_path(format("%s%s", root, name))))
                *found = tidy_path(format("%s%s", root, name));
    }
    return **found ? *found : NULL;
}

static void add_known(struct search *search, const char *path)
{
    APPEND(search->known, path);
    const char *root = copy_span(path, header_name(path) - path);
    add_once(&search->roots, root);
    if (!strstr(path, "/include/"))
        add_once(&search->roots, format("%s../", root)); // for -Isrc with "lib/a.h"
    if (search->depfile)
        *map_text(&search->found, format("\n%s", path)) = search;
}

static void gather_known_files(struct search *search, const char *source)
{
    Dwarf_Die unit;
    for (Dwarf_CU *position = NULL; next_unit(search->binary, &position, &unit);) {
        Dwarf_Files *files;
        size_t count = 0;
        if (!same_text(source_of_unit(&unit), source) ||
            dwarf_getsrcfiles(&unit, &files, &count) != 0)
            continue;
        for (size_t i = 0; i < (search->depfile ? search->depfile->count : count); i++) {
            const char *path =
                source_path(&unit, search->depfile ? search->depfile->items[i]
                                                   : dwarf_filesrc(files, i, NULL, NULL));
            if (path && !is_nvcc_temporary(path))
                add_known(search, path);
        }
        return;
    }
}

static bool has_known_file_under(const struct search *search, const char *prefix)
{
    each(path, search->known)
        if (starts_with(path, prefix))
            return true;
    return false;
}

// boost/thread.hpp leaves its mark as files under boost/thread/.
static bool left_a_mark(const struct search *search, const char *path)
{
    const char *dot = strrchr(file_name(path), '.');
    return search->depfile || has_known_file_under(search, path) ||
           (dot && has_known_file_under(search, format("%.*s/", (int)(dot - path), path)));
}

static text_list likely_includes(struct search *search, const char *source)
{
    text_list names = included_names(search, source), marked = {0}, others = {0};
    each(name, names) {
        const char *path = locate(search, name, source);
        add_once(path && left_a_mark(search, path) ? &marked : &others, path);
    }
    // One with no mark may be in a branch that was not taken, if a sibling has left one.
    text_list likely = {0};
    each(path, marked)
        APPEND(likely, path);
    each(path, others) {
        bool has_marked_sibling = false;
        each(sibling, marked)
            has_marked_sibling |=
                strchr(header_name(path), '/') && same_text(folder_of(sibling), folder_of(path));
        if (!has_marked_sibling && has_known_file_under(search, folder_of(path)))
            APPEND(likely, path);
    }
    return likely;
}

// nvcc names the toolkit's headers both through /usr/local/cuda and past that link.
static const char *identity_of(const struct binary *binary, const char *path)
{
    char real[PATH_MAX];
    return copy(realpath(local_path(binary->sysroot, path), real)) ?: path;
}

// For each header that is reached, the first of the source's includes that reaches it.
static json_t *map_includes(struct binary *binary, const char *source, const text_list *depfile)
{
    struct search search = {binary, depfile};
    json_t *umbrellas = json_object();
    gather_known_files(&search, source);
    text_list tops = likely_includes(&search, source);
    struct map queued = {0};
    each(top, tops) {
        text_list queue = {0};
        APPEND(queue, top);
        for (size_t i = 0; i < queue.count && json_object_size(umbrellas) < MAX_FILES; i++) {
            const char *path = queue.items[i];
            const char *identity = identity_of(binary, path);
            if (json_object_get(umbrellas, identity))
                continue;
            json_object_set_new_nocheck(umbrellas, identity, json_text(top));
            text_list names = included_names(&search, path);
            each(name, names) {
                const char *included = locate(&search, name, path);
                if (included && !*map_text(&queued, included))
                    *map_text(&queued, included) = (void *)APPEND(queue, included);
            }
        }
    }
    return umbrellas;
}

json_t *find_umbrella(struct binary *binary, const char *source, const char *header,
                      const text_list *depfile)
{
    if (!binary->dwarf)
        return NULL;
    binary->includes = binary->includes ?: json_object();
    const char *key = format("%d %s", depfile != NULL, source);
    if (!json_object_get(binary->includes, key)) {
        void *mark = pool_mark();
        json_object_set_new_nocheck(binary->includes, key, map_includes(binary, source, depfile));
        pool_release(mark);
    }
    json_t *umbrella =
        json_object_get(json_object_get(binary->includes, key), identity_of(binary, header));
    return JSON_OBJECT({"header", json_incref(umbrella)}, {"from_depfile", json_boolean(depfile)});
}
