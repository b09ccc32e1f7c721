#include "binary/resolver.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "binary/declarations.h"
#include "binary/device_code.h"
#include "binary/frames.h"
#include "binary/host_code.h"
#include "binary/umbrella.h"

#define ANSWERS_FILE "resolved.json"
#define ANSWERS_FORMAT 1

struct resolver {
    char *path;
    struct resolver_options options;
    json_t *kept;   // what is saved
    json_t *opened; // by path and build: its struct binary, as a number, or 0
    bool changed;
};

struct question {
    struct resolver *resolver;
    json_t *answers;
    const char *key;
    struct binary *binary;
    const json_t *known;
};

struct resolver *resolver_open(const char *folder, const struct resolver_options *options)
{
    const char *problem;
    struct resolver *resolver = NEW(struct resolver);
    resolver->path = folder ? format("%s/" ANSWERS_FILE, folder) : NULL;
    resolver->options = *options;
    resolver->opened = json_object();
    resolver->kept = folder ? read_json_file(resolver->path, &problem) : NULL;
    if (number_of(resolver->kept, "format") != ANSWERS_FORMAT) {
        json_decref(resolver->kept);
        resolver->kept = json_pack("{si}", "format", ANSWERS_FORMAT);
    }
    unsetenv("DEBUGINFOD_URLS"); // libdw would wait for a server, once for each library
    return resolver;
}

static void save(const struct resolver *resolver)
{
    char *temporary = format("%s.XXXXXX", resolver->path);
    int fd = mkstemp(temporary);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file)
        return;
    bool written = json_dumpf(resolver->kept, file, JSON_COMPACT) == 0;
    if (fclose(file) != 0 || !written || rename(temporary, resolver->path) != 0)
        unlink(temporary);
}

void resolver_close(struct resolver *resolver)
{
    const char *path, *build;
    json_t *builds, *binary;
    if (resolver->changed && resolver->path)
        save(resolver);
    json_object_foreach(resolver->opened, path, builds)
        json_object_foreach(builds, build, binary)
            binary_close((struct binary *)json_integer_value(binary));
    json_decref(resolver->opened);
    json_decref(resolver->kept);
}

static json_t *answers_about(const struct resolver *resolver, const struct binary_id *id)
{
    const char *name =
        id->build_id ?: format("%s %ld %ld", file_name(id->path), id->bytes, id->modified);
    return member_or_new(member_or_new(resolver->kept, "binaries", json_object()), name,
                         json_object());
}

static const char *build_of(const struct binary_id *id)
{
    return id->build_id ?: format("%ld %ld", id->bytes, id->modified);
}

void resolver_release(struct resolver *resolver, const struct binary_id *binary)
{
    json_t *opened =
        json_object_get(json_object_get(resolver->opened, binary->path), build_of(binary));
    binary_close((struct binary *)json_integer_value(opened));
    json_integer_set(opened, 0);
}

static struct binary *open_once(struct resolver *resolver, const struct binary_id *id)
{
    json_t *places = member_or_new(resolver->opened, id->path, json_object());
    const char *build = build_of(id);
    if (json_object_get(places, build))
        return (struct binary *)json_integer_value(json_object_get(places, build));
    struct binary *binary = binary_open(id, resolver->options.sysroot);
    json_t *kept = answers_about(resolver, id);
    json_object_set_new_nocheck(places, build, json_integer((intptr_t)binary));
    if (binary && binary->dwarf && !flag_of(kept, "has_dwarf")) {
        json_object_clear(kept);
        json_object_set_new(kept, "has_dwarf", json_true());
    }
    return binary;
}

static struct question ask(struct resolver *resolver, const struct binary_id *id, const char *topic,
                           const char *key)
{
    json_t *kept = answers_about(resolver, id);
    // What was found without debug information is looked for again, in case there is some now.
    bool settled = flag_of(kept, "has_dwarf") && json_object_get(json_object_get(kept, topic), key);
    struct binary *binary = settled ? NULL : open_once(resolver, id);
    json_t *answers = member_or_new(kept, topic, json_object());
    const json_t *known = json_object_get(answers, key);
    return (struct question){resolver, answers, key, known ? NULL : binary, known};
}

static const json_t *keep(const struct question *question, json_t *answer)
{
    answer = answer ?: json_null();
    if (json_equal(answer, question->known)) {
        json_decref(answer);
        return question->known;
    }
    json_object_set_new_nocheck(question->answers, question->key, answer);
    question->resolver->changed = true;
    return answer;
}

#define ANSWER(question, work) ((question).binary ? keep(&(question), work) : (question).known)

const json_t *resolve_frames(struct resolver *resolver, const struct binary_id *binary,
                             uint64_t address)
{
    struct question question = ask(resolver, binary, "frames", format("%#lx", address));
    return ANSWER(question, find_frames(question.binary, address - 1)); // inside the call
}

const json_t *resolve_device_code(struct resolver *resolver, const struct binary_id *binary,
                                  int architecture, enum large_libraries large)
{
    static const char *const topics[] = {[SKIP_LARGE] = "device_code",
                                         [SUMMARISE_LARGE] = "large_device_code",
                                         [READ_LARGE] = "all_device_code"};
    struct question question = ask(resolver, binary, topics[large], format("%d", architecture));
    return ANSWER(question, find_device_code(question.binary, architecture, large));
}

const json_t *resolve_image(struct resolver *resolver, const struct binary_id *binary,
                            uint64_t address)
{
    struct question question = ask(resolver, binary, "images", format("%#lx", address));
    return ANSWER(question, find_image(question.binary, address, 0, IMAGE_LISTING));
}

const json_t *resolve_image_summary(struct resolver *resolver, const struct binary_id *binary,
                                    uint64_t address, int architecture)
{
    struct question question =
        ask(resolver, binary, "summaries", format("%#lx %d", address, architecture));
    return ANSWER(question, find_image(question.binary, address, architecture, IMAGE_SUMMARY));
}

const json_t *resolve_declaration(struct resolver *resolver, const struct binary_id *binary,
                                  uint64_t image, const char *symbol)
{
    struct question question =
        ask(resolver, binary, "declarations", format("%#lx %s", image, symbol));
    return ANSWER(question, find_declaration(question.binary, image, symbol));
}

const json_t *resolve_host_code(struct resolver *resolver, const struct binary_id *binary,
                                const binary_list *needed)
{
    struct question question = ask(resolver, binary, "host_code", "all");
    return ANSWER(question, find_host_code(question.binary, needed));
}

const json_t *resolve_umbrella(struct resolver *resolver, const struct binary_id *binary,
                               const char *source, const char *header)
{
    const text_list *depfile = NULL;
    each(files, resolver->options.depfiles)
        if (same_text(file_name(files->items[0]), file_name(source)) &&
            (!depfile || ends_with(source, files->items[0])))
            depfile = files;
    const char *key = format("%s %s", source, header);
    struct question question = ask(resolver, binary, "umbrellas", key);
    // Headers that were missing may be there now.
    bool settled =
        text_of(question.known, "header") && (!depfile || flag_of(question.known, "from_depfile"));
    question.binary = settled ? NULL : open_once(resolver, binary);
    return ANSWER(question, find_umbrella(question.binary, source, header, depfile));
}

const json_t *resolve_other_copy(struct resolver *resolver, const struct binary_id *binary,
                                 const char *path)
{
    struct question question = ask(resolver, binary, "other_copies", path);
    return ANSWER(question, json_text(find_other_copy(binary, path, resolver->options.sysroot)));
}

const json_t *resolve_saved_image(struct resolver *resolver, const char *path, int architecture)
{
    struct question question = {
        resolver, member_or_new(resolver->kept, "saved_images", json_object()), file_name(path)};
    json_t *answer = json_object_get(question.answers, question.key);
    if (answer)
        return answer;
    answer = read_saved_image(path, architecture);
    return answer ? keep(&question, answer) : NULL;
}
