#include "analysis/load/runs.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "analysis/load/reader.h"

// Output paths such as out/%h/%r put a run this far down.
enum { MAX_DEPTH = 4 };

struct folder {
    const char *path, *run, *job, *host;
    int64_t started, size, pid, parent;
    text_list files, samples, claimed_ranks;
};

typedef LIST(struct folder) folder_list;

// Returns why the file is no trace, or NULL.
static const char *read_identity(struct folder *folder, const char *path)
{
    struct process_record process;
    const char *problem = read_process_record(path, &process);
    if (problem)
        return problem;
    folder->run = process.run ?: "";
    folder->job = process.job;
    folder->host = process.host;
    folder->pid = value_of(process.pid);
    folder->parent = value_of(process.parent);
    folder->size = value_of(process.size);
    folder->started = value_of(process.started_us);
    return NULL;
}

static const char *add_folder(folder_list *folders, struct folder *folder)
{
    const char *problem = NULL;
    for (size_t i = 0; i < folder->files.count && !folder->run; i++) {
        const char *why = read_identity(folder, folder->files.items[i]);
        problem = problem ?: why ? format("%s: %s", folder->files.items[i], why) : NULL;
    }
    if (folder->run)
        APPEND(*folders, folder);
    return problem;
}

// Returns the first problem met, which matters only if nothing is found.
static const char *scan(folder_list *folders, const char *path, int depth)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, versionsort);
    if (count < 0)
        return errno == ENOTDIR ? NULL : format("%s: %s", path, strerror(errno));
    struct folder *folder = NEW(struct folder);
    folder->path = path;
    const char *problem = NULL;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        const char *inside = format("%s%s%s", path, ends_with(path, "/") ? "" : "/", name);
        if (starts_with(name, ".rank")) {
            APPEND(folder->claimed_ranks, copy(name));
        } else if (*name != '.' && ends_with(name, TRACE_SUFFIX)) {
            APPEND(folder->files, inside);
        } else if (*name != '.' && ends_with(name, SAMPLES_SUFFIX)) {
            APPEND(folder->samples, inside);
        } else if (*name != '.' && entries[i]->d_type != DT_REG && depth < MAX_DEPTH) {
            const char *below = scan(folders, inside, depth + 1);
            problem = problem ?: below;
        }
        free(entries[i]);
    }
    free(entries);
    return add_folder(folders, folder) ?: problem;
}

static const char *scan_argument(folder_list *folders, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return format("%s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return scan(folders, path, 0) ?: format("%s holds no trace", path);
    struct folder *folder = NEW(struct folder);
    folder->path = strchr(path, '/') ? copy_span(path, file_name(path) - path) : ".";
    APPEND(folder->files, path);
    return add_folder(folders, folder);
}

static int newest_first(const void *a, const void *b)
{
    return COMPARE(((const struct folder *)b)->started, ((const struct folder *)a)->started);
}

static bool same_run(const struct folder *a, const struct folder *b)
{
    // A launcher such as torchrun can leave a trace of its own, outside the job's folder.
    bool launched_it =
        b->size > 1 && a->size <= 1 && a->pid == b->parent && same_text(a->host, b->host);
    return same_text(a->run, b->run) || (a->job && same_text(a->job, b->job)) || launched_it;
}

// Jobs with no id share a name. Two folders that both hold a rank are then two runs.
static bool take_ranks(struct map *taken, const struct folder *folder)
{
    each(rank, folder->claimed_ranks)
        if (*map_text(taken, rank))
            return false;
    each(rank, folder->claimed_ranks)
        *map_text(taken, rank) = (void *)folder;
    return true;
}

const char *find_run(struct run *run, char *const *paths, size_t count)
{
    const struct folder *first = NULL;
    struct map taken = {0}, listed = {0};
    *run = (struct run){0};
    for (size_t i = 0; i < count; i++) {
        folder_list folders = {0};
        const char *problem = scan_argument(&folders, paths[i]);
        if (!folders.count)
            return problem;
        SORT(folders, newest_first);
        const struct folder *newest = folders.items[0];
        first = first ?: newest;
        each(folder, folders) {
            const char *key = format("%s/%s", folder->path, file_name(folder->files.items[0]));
            if (*map_text(&listed, key))
                continue;
            *map_text(&listed, key) = folder;
            if (!same_run(folder, first) || !take_ranks(&taken, folder)) {
                if (folder == newest)
                    return format("%s and %s are different runs; name one, or use diff",
                                  first->path, folder->path);
                run->among_several = paths[i];
                run->newest = newest->path;
                continue;
            }
            run->is_job |= folder->size > 1;
            each(file, folder->files)
                APPEND(run->files, file);
            each(file, folder->samples)
                APPEND(run->samples, file);
            if (!run->folder || strverscmp(folder->path, run->folder) < 0)
                run->folder = folder->path;
        }
    }
    return NULL;
}
