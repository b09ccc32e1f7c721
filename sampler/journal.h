// The file of samples. Frames are written once, and samples that are alike as one.
#pragma once

#include <sys/types.h>

#include "common/records.h"

// Times count from here. The file is created when there is first something to write.
void journal_start(const char *folder);
uint64_t journal_now(void);
uint64_t journal_time_of(uint64_t monotonic_ns);

void journal_record(enum record_kind kind, uint64_t time, const void *fields);
#define JOURNAL(kind, time, ...) \
    journal_record(RECORD_##kind, time, &(struct kind##_record){__VA_ARGS__})

// Each gives an id. `location` needs none.
int64_t journal_location(struct location_record location);
int64_t journal_frame(int64_t caller, int64_t location, int line, uint64_t address);

// A process's latest sample, which grows for as long as the next ones are like it.
struct open_sample {
    struct sample_record is;
    uint64_t start;
    char subject[512];
};

// Adds the time from the end of the open sample to `until`. With a NULL `sample`, nothing has
// changed.
void journal_sample(struct open_sample *open, const struct sample_record *sample, uint64_t until);

// Writes what the open sample has so far.
void journal_close_sample(struct open_sample *open);

void journal_flush(void);

// With `keep` false, the file is removed.
void journal_finish(bool keep);
