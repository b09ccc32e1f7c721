#include "analysis/startup/samples.h"

#include "analysis/load/host_records.h"
#include "analysis/load/reader.h"
#include "analysis/startup/places.h"
#include "common/text.h"
#include "util/json.h"

// No stack that the sampler writes is deeper.
enum { MOST_DEPTH = 4096 };

struct location {
    const char *file, *function, *module;
    struct library *library;
};

struct known_place {
    struct place place;
    int depth;
};

struct sample_file {
    struct tree *tree;
    struct resolver *resolver;
    int64_t until, offset;
    const char *host;
    struct map locations, places, processes, texts;
    struct tree_process *command;
    bool awaits_ready;
};

static void load_location(struct sample_file *file, const struct location_record *record)
{
    struct location *location = *map_number(&file->locations, record->id) = NEW(struct location);
    *location = (struct location){intern(&file->texts, record->file), copy(record->function),
                                  copy(record->module)};
    if (!record->object)
        return;
    location->library = NEW(struct library);
    location->library->path = copy(record->object);
    location->library->file = (struct binary_id){.path = location->library->path,
                                                 .bytes = value_of(record->bytes),
                                                 .modified = value_of(record->modified)};
}

static void load_frame(struct sample_file *file, const struct frame_record *record)
{
    const struct location *location = find_number(&file->locations, record->location);
    const struct known_place *caller = find_number(&file->places, record->caller);
    if (!location || (caller && caller->depth == MOST_DEPTH) ||
        !(location->module || location->library || (location->file && location->function)))
        return;
    struct known_place *known = *map_number(&file->places, record->id) = NEW(struct known_place);
    known->depth = caller ? caller->depth + 1 : 0;
    known->place = (struct place){caller ? &caller->place : NULL,
                                  {location->function, location->file, value_of(record->line),
                                   location->library, record->address, !location->library},
                                  location->module};
    interpret_place(&known->place, file->resolver);
}

static void load_watched(struct sample_file *file, const struct watched_record *record,
                         int64_t time)
{
    struct tree *tree = file->tree;
    int64_t pid = value_of(record->pid);
    struct tree_process *process = find_number(&file->processes, pid);
    if (!process || process->has_ended) {
        process = APPEND(tree->processes, NEW(struct tree_process));
        *process = (struct tree_process){find_number(&file->processes, value_of(record->parent))
                                             ?: file->command,
                                         find_number(&tree->by_pid, pid),
                                         file->host,
                                         .pid = pid,
                                         .start = time,
                                         .end = time,
                                         .signal = UNKNOWN,
                                         .rank = UNKNOWN,
                                         .last_work = UNKNOWN};
        *map_number(&tree->by_pid, pid) = *map_number(&file->processes, pid) = process;
        file->command = file->command ?: process;
    }
    process->command = copy_texts(record->command);
    process->program_start = time;
}

static void load_sample(struct sample_file *file, const struct sample_record *record, int64_t time)
{
    struct tree_process *process = find_number(&file->processes, value_of(record->pid));
    if (!process || record->ns <= 0)
        return;
    const struct known_place *known = find_number(&file->places, record->stack);
    int64_t tid = value_of(record->tid), end = time + record->ns;
    struct sample sample = {
        time > process->end ? time : process->end,
        end < file->until ? end : file->until,
        tid == UNKNOWN ? process->pid : tid,
        value_of(record->awaited),
        record->read_bytes > 0 && record->read_bytes < LARGEST_NUMBER >> 16 ? record->read_bytes
                                                                            : 0,
        record->state,
        intern(&file->texts, record->subject && *record->subject ? record->subject : NULL),
        known ? &known->place : NULL};
    if (sample.end <= sample.start)
        return;
    // The sampler ends a sample whenever it writes.
    struct sample *last = LAST(process->samples);
    if (last && last->end == sample.start && last->place == sample.place &&
        last->state == sample.state && last->subject == sample.subject && last->tid == sample.tid &&
        last->awaited == sample.awaited && !sample.read_bytes)
        last->end = sample.end;
    else
        *APPEND(process->samples, NEW(struct sample)) = sample;
    process->end = sample.end;
    file->tree->end = sample.end > file->tree->end ? sample.end : file->tree->end;
}

static void load_ready(struct sample_file *file, const struct ready_record *record, int64_t time)
{
    __typeof__(file->tree->ready) *ready = &file->tree->ready;
    ready->is_given = true;
    ready->by = record->by;
    ready->condition = copy(record->condition) ?: ready->condition;
    file->awaits_ready = !record->reached && record->by != READY_EXIT;
    if (record->reached && time > ready->time) {
        ready->time = time;
        ready->command = file->command;
    }
}

static void load_lack(struct tree *tree, struct reason why)
{
    each(known, tree->lacks)
        if (known->id == why.id)
            return;
    if (why.id)
        *APPEND(tree->lacks, NEW(struct reason)) = (struct reason){why.id, copy(why.detail)};
}

static bool load_record(const struct record *record, void *data)
{
    struct sample_file *file = data;
    int64_t time = file->offset + (record->time > 0 ? record->time : 0);
    if (time > file->until && record->kind != RECORD_location && record->kind != RECORD_frame)
        return true;
    if (record->kind == RECORD_process) {
        file->host = copy(record->process.host) ?: "";
        file->tree->writes_no_bytecode |= copy_texts(record->process.environment).count > 0;
    } else if (record->kind == RECORD_location) {
        load_location(file, &record->location);
    } else if (record->kind == RECORD_frame) {
        load_frame(file, &record->frame);
    } else if (record->kind == RECORD_watched) {
        load_watched(file, &record->watched, time);
    } else if (record->kind == RECORD_sample) {
        load_sample(file, &record->sample, time);
    } else if (record->kind == RECORD_ready) {
        load_ready(file, &record->ready, time);
    } else if (record->kind == RECORD_unsampled) {
        load_lack(file->tree, record->unsampled.why);
    } else if (record->kind == RECORD_watched_end) {
        struct tree_process *process =
            find_number(&file->processes, value_of(record->watched_end.pid));
        if (process) {
            process->has_ended = true;
            process->signal = value_of(record->watched_end.signal);
        }
    }
    return true;
}

static int64_t start_of(const char *path)
{
    struct process_record process;
    return read_process_record(path, &process) ? UNKNOWN : value_of(process.started_us);
}

struct tree *load_tree(const text_list *files, struct resolver *resolver, int64_t until)
{
    struct tree *tree = NEW(struct tree);
    size_t count = files->count < MOST_SAMPLE_FILES ? files->count : MOST_SAMPLE_FILES;
    int64_t starts[MOST_SAMPLE_FILES];
    *tree = (struct tree){INT64_MAX, .files_left_out = files->count - count, .last_work = UNKNOWN,
                          .ready.time = UNKNOWN};
    for (size_t i = 0; i < count; i++) {
        starts[i] = start_of(files->items[i]);
        if (starts[i] >= 0 && starts[i] < tree->origin_us)
            tree->origin_us = starts[i];
    }
    for (size_t i = 0; i < count; i++) {
        if (starts[i] < 0 || starts[i] - tree->origin_us > LARGEST_NUMBER / 1000)
            continue;
        struct sample_file file = {tree, resolver, until == UNKNOWN ? LARGEST_NUMBER : until,
                                   (starts[i] - tree->origin_us) * 1000};
        read_trace(files->items[i], (struct record_sink){load_record, &file});
        tree->ready.was_missed |= file.awaits_ready;
    }
    return tree->end ? tree : NULL;
}
