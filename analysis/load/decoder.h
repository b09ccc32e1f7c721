// Fills a record's struct from a parsed line. A missing or mistyped member reads as left out.
#pragma once

#include "common/records.h"
#include "util/json_line.h"

// RECORD_KIND_COUNT for a name that is NULL or not known.
enum record_kind kind_named(const char *name);

// The record's texts last until the next line is parsed or decoded.
void decode_record(const struct token *line, enum record_kind kind, struct record *record);

// NULL if `object` is NULL or has no such member.
const struct token *member_of(const struct token *object, const char *key);

// Each takes NULL. A number is capped, so that sums of many cannot overflow.
int64_t token_number(const struct token *token, int64_t otherwise);
uint64_t token_address(const struct token *token);
const char *token_text(const struct token *token);

// Gives the record to whoever reads the trace, who returns false to stop.
struct record_sink {
    bool (*take)(const struct record *record, void *data);
    void *data;
};
