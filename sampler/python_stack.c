#include "sampler/python_stack.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "binary/binary.h"
#include "sampler/journal.h"
#include "sampler/remote.h"

enum { MOST_FRAMES = 1024, KNOWN_PLACES = 4096, TRIES = 3 };

struct candidate {
    int fd;
    Elf *elf;
    uintptr_t file_start, bias;
};

struct search {
    struct candidate candidates[2]; // a definition in the program comes before one in its library
    size_t count;
    uintptr_t found_in;
};

static uintptr_t find_symbol(const char *name, void *data)
{
    struct search *search = data;
    for (const struct candidate *file = search->candidates;
         file < search->candidates + search->count; file++) {
        struct symbol_table table = symbol_table_of(file->elf, SHT_DYNSYM);
        for (size_t i = 0; i < table.count; i++) {
            if (table.entries[i].st_shndx != SHN_UNDEF &&
                same_text(symbol_name(&table, &table.entries[i]), name)) {
                search->found_in = search->found_in ?: file->file_start;
                return file->bias + table.entries[i].st_value;
            }
        }
    }
    return 0;
}

static void add_candidate(struct search *search, const struct mappings *mappings,
                          const struct mapping_entry *entry)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "/proc/%d/root%s", mappings->pid,
             entry->path); // it may be in a container
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        search->candidates[search->count++] = (struct candidate){
            fd, elf_begin(fd, ELF_C_READ_MMAP, NULL), entry->file_start, bias_of(mappings, entry)};
}

void find_interpreter(struct interpreter *interpreter, struct mappings *mappings)
{
    char link[32], program[PATH_MAX] = "";
    struct search search = {0};
    snprintf(link, sizeof link, "/proc/%d/exe", mappings->pid);
    if (readlink(link, program, sizeof program - 1) < 0)
        return;
    elf_version(EV_CURRENT);
    each_mapping(entry, mappings) if (search.count < 2 && entry->start == entry->file_start &&
                                      (same_text(entry->path, program) ||
                                       starts_with(file_name(entry->path), "libpython")))
        add_candidate(&search, mappings, entry);
    interpreter->python = (struct python){read_remote, &mappings->pid};
    if (python_open(&interpreter->python, find_symbol, &search))
        interpreter->state = READABLE_PYTHON;
    else if (interpreter->python.runtime)
        interpreter->state = UNKNOWN_PYTHON;
    interpreter->file_start = search.found_in;
    while (search.count--) {
        elf_end(search.candidates[search.count].elf);
        close(search.candidates[search.count].fd);
    }
}

void free_interpreter(struct interpreter *interpreter)
{
    free(interpreter->places);
    *interpreter = (struct interpreter){0};
}

struct known_place {
    struct python_position position;
    uintptr_t code;
    int64_t location; // 0 for a frame that is left out
    int line;
    bool starts_import;
};

struct sampled_frame {
    struct python_frame is;
    int64_t id;
    bool starts_import;
    uintptr_t argument; // the name of the module, if it does
};

// Of importlib's many frames, these say what an import is doing.
static bool is_left_out(const char *file, const char *function)
{
    return starts_with(file, "<frozen importlib") && !same_text(function, "source_to_code") &&
           !same_text(function, "_cache_bytecode") && !same_text(function, "create_module");
}

static bool read_place(const struct python *python, struct known_place *place)
{
    char file[PYTHON_TEXT_BYTES], function[PYTHON_TEXT_BYTES];
    place->line = python_line(python, &place->position);
    if (place->line < 0 || !python_read_text(python, place->position.file, file) ||
        !python_read_text(python, place->position.function, function))
        return false;
    place->starts_import =
        starts_with(file, "<frozen importlib") && same_text(function, "_find_and_load");
    if (!is_left_out(file, function))
        place->location =
            journal_location((struct location_record){.file = file, .function = function});
    return true;
}

static const struct known_place *place_of(struct interpreter *interpreter,
                                          const struct python_frame *frame)
{
    struct known_place place = {.code = frame->code};
    interpreter->places = interpreter->places ?: calloc(KNOWN_PLACES, sizeof place);
    if (!interpreter->places || !python_read_position(&interpreter->python, frame, &place.position))
        return NULL;
    struct known_place *known =
        &interpreter->places[(frame->code / 16 + place.position.offset) % KNOWN_PLACES];
    // A module's code is freed once it has run, and the next one's may take the same addresses.
    if (known->code == frame->code && place.position.first_line > 1 &&
        memcmp(&known->position, &place.position, sizeof place.position) == 0)
        return known;
    if (!read_place(&interpreter->python, &place))
        return NULL;
    *known = place;
    return known;
}

// False if the frame makes no sense.
static bool identify_frame(struct interpreter *interpreter, struct sampled_frame *frame,
                           int64_t caller)
{
    char module[PYTHON_TEXT_BYTES];
    const struct known_place *place =
        frame->is.is_native ? &(struct known_place){0} : place_of(interpreter, &frame->is);
    if (!place)
        return false;
    frame->starts_import = place->starts_import;
    if (!place->starts_import) {
        frame->id = journal_frame(caller, place->location, place->line, 0);
        return true;
    }
    frame->argument = python_first_argument(&interpreter->python, &frame->is);
    if (!python_read_text(&interpreter->python, frame->argument, module))
        return false;
    frame->id =
        journal_frame(caller, journal_location((struct location_record){.module = module}), 0, 0);
    return true;
}

// Fills the end of `frames`, and returns where they begin; NULL if the chain is broken.
static struct python_frame *read_chain(const struct python *python, uintptr_t address,
                                       struct python_frame frames[static MOST_FRAMES])
{
    struct python_frame *outermost = frames + MOST_FRAMES;
    for (; address && outermost > frames; address = outermost->previous)
        if (!python_read_frame(python, address, --outermost))
            return NULL;
    return address ? NULL : outermost;
}

static bool are_same(const struct python_frame *a, const struct python_frame *b)
{
    return a->address == b->address && a->code == b->code && a->previous == b->previous &&
           (a->is_native || a->instruction == b->instruction);
}

// The thread ran on while it was read. Frames inside one that has moved since may be of another
// moment, so only those up to it count.
static size_t count_steady_frames(const struct python *python, uintptr_t thread,
                                  const struct python_frame *frames, size_t first_new, size_t count)
{
    forget_remote_pages();
    uintptr_t innermost = python_innermost_frame(python, thread);
    for (size_t i = first_new ? first_new - 1 : 0; i < count; i++) {
        struct python_frame again;
        if (!python_read_frame(python, frames[i].address, &again) || again.code != frames[i].code ||
            again.previous != frames[i].previous)
            return i;
        if (!are_same(&again, &frames[i]) || again.address == innermost)
            return i + 1;
    }
    return count;
}

static int64_t try_to_sample(struct interpreter *interpreter, struct python_stack *stack,
                             int *new_starts)
{
    static struct python_frame chain[MOST_FRAMES];
    const struct python *python = &interpreter->python;
    const struct python_frame *frames =
        read_chain(python, python_innermost_frame(python, stack->thread), chain);
    if (!frames)
        return UNKNOWN;
    const struct sampled_frame *before = (const void *)stack->frames.data;
    size_t count = chain + MOST_FRAMES - frames, same = 0;
    // A generator that yields, or a call that returns to C, breaks the chain for a moment. So a
    // stack that starts elsewhere than before must do so at every try, and not in a generator.
    bool starts_anew = !count || !stack->frames.length || frames->address != before->is.address;
    if (starts_anew && ((stack->frames.length && ++*new_starts < TRIES) ||
                        (count && python_is_generator(python, frames))))
        return UNKNOWN;
    while (same < count && same < stack->frames.length / sizeof *before &&
           are_same(&before[same].is, &frames[same]))
        same++;
    // The frames of one import are like those of the next, but for the module's name.
    for (size_t i = 0; i < same; i++)
        if (before[i].starts_import &&
            before[i].argument != python_first_argument(python, &frames[i]))
            same = i;
    count = count_steady_frames(python, stack->thread, frames, same, count);
    same = same < count ? same : count;
    int64_t id = same ? before[same - 1].id : stack->caller;
    stack->frames.length = same * sizeof *before;
    for (size_t i = same; i < count; i++) {
        struct sampled_frame frame = {frames[i]};
        if (!identify_frame(interpreter, &frame, id))
            return i + 1 == count && i ? id : UNKNOWN; // the innermost may be just beginning
        id = frame.id;
        buffer_append(&stack->frames, &frame, sizeof frame);
    }
    return id;
}

int64_t sample_python_stack(struct interpreter *interpreter, struct python_stack *stack, pid_t tid,
                            int64_t caller)
{
    if (interpreter->state != READABLE_PYTHON)
        return caller;
    if (stack->caller != caller)
        stack->frames.length = 0;
    stack->caller = caller;
    for (int tries = 0, new_starts = 0; tries < TRIES; tries++) {
        forget_remote_pages();
        if (!python_is_thread(&interpreter->python, stack->thread, tid))
            stack->thread = python_thread(&interpreter->python, tid);
        int64_t id = stack->thread ? try_to_sample(interpreter, stack, &new_starts) : caller;
        if (id != UNKNOWN)
            return id;
    }
    return UNKNOWN;
}
