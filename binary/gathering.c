#include "binary/gathering.h"

#include <sys/resource.h>

#include "binary/binary.h"
#include "binary/containers.h"
#include "binary/linkage.h"

struct gathering {
    struct program *program;
    struct map by_name, by_file;
    const char *path;           // as it was named or found
    const struct library *user; // which needs it; NULL for one that was named
    bool found;
};

static const char *read_device_code(struct program *program, struct library *library)
{
    inspect_library(program, library, library->is_named ? READ_LARGE : SUMMARISE_LARGE);
    // Debug information is asked about later. The rest can go, and a member's memory with it.
    if (!library->has_dwarf)
        resolver_release(program->resolver, &library->file);
    if (library->is_unread)
        return "it is damaged";
    return library->damaged ? "its device code is damaged" : NULL;
}

static const char *add_library(const struct binary_id *file, bool is_member, void *data)
{
    struct gathering *gathering = data;
    struct library *library = NEW(struct library);
    *library = (struct library){is_member ? file->path : gathering->path, *file,
                                .loaded_by = gathering->user, .is_named = !gathering->user};
    const char *problem = read_linkage(library);
    // The loader passes over another machine's library, too.
    if (gathering->user && (is_member || problem || library->machine != gathering->user->machine))
        return NULL;
    gathering->found = true;
    if (problem || (!is_member && *map_text(&gathering->by_file, file->path)))
        return problem;
    *map_text(&gathering->by_file, file->path) = library;
    problem = library->machine ? read_device_code(gathering->program, library) : NULL;
    library->file.descriptor = 0;
    *map_text(&gathering->by_name, library->soname ?: library_name(library)) = library;
    if (library->has_device_code || library->needed.count || !is_member)
        APPEND(gathering->program->libraries, library);
    return problem;
}

static int newest_architecture(const struct program *program)
{
    int newest = 0, newest_ptx = 0;
    each(library, program->libraries) {
        each(image, library->images) {
            each(target, image->targets) {
                int *best = starts_with(target, "sm_") ? &newest : &newest_ptx;
                *best =
                    architecture_of_target(target) > *best ? architecture_of_target(target) : *best;
            }
        }
    }
    return newest ?: newest_ptx;
}

// A machine with no GPU lacks these, and they bring no modules.
static bool can_be_done_without(const char *name)
{
    static const char *const prefixes[] = {"libcuda.so", "libcudart.so", "libnvidia-", "libpython"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return is_c_runtime(name);
}

static const char *add_needed(struct gathering *gathering, const char *name, const char *sysroot,
                              text_list *missing)
{
    if (*map_text(&gathering->by_name, name))
        return NULL;
    *map_text(&gathering->by_name, name) = gathering;
    text_list places = places_to_search(gathering->user, name, sysroot);
    gathering->found = false;
    each(place, places) {
        gathering->path = place;
        const char *problem = each_elf_file(place, add_library, gathering);
        if (gathering->found)
            return problem ? format("%s: %s", place, problem) : NULL;
    }
    if (!can_be_done_without(name))
        APPEND(*missing, name);
    return NULL;
}

// Each object of an archive that has debug information stays open.
static void allow_many_files(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

const char *gather_program(struct program *program, const text_list *paths,
                           const struct gathering_options *options, text_list *missing)
{
    struct gathering gathering = {program};
    allow_many_files();
    each(path, *paths) {
        gathering.path = path;
        const char *problem = each_elf_file(path, add_library, &gathering);
        if (problem)
            return format("%s: %s", path, problem);
    }
    program->architecture = program->architecture ?: newest_architecture(program);
    for (size_t i = 0; options->follows_needed && i < program->libraries.count; i++) {
        gathering.user = program->libraries.items[i];
        each(name, gathering.user->needed) {
            const char *problem = add_needed(&gathering, name, options->sysroot, missing);
            if (problem)
                return problem;
        }
    }
    program->architecture = program->architecture ?: newest_architecture(program);
    return NULL;
}
