// A report with all its words in place, as JSON. The terminal and the page only lay it out.
//
// A document is an array of paragraphs, and each of those has `blocks`. A block's `type` is
// heading, line, table, finding or stack, or one that only the page can draw: tiles, timeline,
// memory or ranks.
#pragma once

#include "util/json.h"

enum style { PLAIN, BOLD, DIM, YELLOW, RED, GREEN };

json_t *new_document(void);

// Starts a paragraph, and returns it. On the page it can have a `tone`, or be `folded` behind its
// heading. In the terminal, one that is `joined` has no blank line before it.
json_t *paragraph(json_t *document);

// Takes over `members`, and returns the block.
json_t *add_block(json_t *document, const char *type, json_t *members);

__attribute__((format(printf, 2, 3))) void heading(json_t *document, const char *pattern, ...);

// Leading spaces indent it.
__attribute__((format(printf, 3, 4))) void styled(json_t *document, enum style style,
                                                  const char *pattern, ...);
#define line(document, ...) styled(document, PLAIN, __VA_ARGS__)

struct column {
    const char *title;             // NULL in all columns for a table with no heads
    int width;                     // in the terminal; 0 for as much as it takes
    enum { LEFT, RIGHT, CUT } fit; // CUT shortens a longer text
    int gap;                       // more spaces before it
};

json_t *add_table(json_t *document, const struct column *columns, size_t count);
#define TABLE(document, ...)                                  \
    add_table(document, (const struct column[]){__VA_ARGS__}, \
              COUNT_OF(((const struct column[]){__VA_ARGS__})))

// One text or NULL for each column. Returns the row, which can be given a `share` from 0 to 1.
json_t *add_row(json_t *table, const char *const *cells);
#define ROW(table, ...) add_row(table, (const char *const[]){__VA_ARGS__})

// A remark under the row.
void add_note(json_t *row, const char *text);
