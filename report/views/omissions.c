#include "report/views/omissions.h"

#include "report/words/process.h"

enum { MOST_SHOWN = 10 };

static void add_texts(json_t *document, text_list texts, const char *prefix)
{
    for (size_t i = 0; i < texts.count && i < MOST_SHOWN; i++)
        styled(document, YELLOW, "%s%s", prefix, texts.items[i]);
    if (texts.count > MOST_SHOWN)
        styled(document, YELLOW, "and %zu more: --json", texts.count - MOST_SHOWN);
}

void add_omissions(json_t *document, const struct walk *walk)
{
    if (has_omission(walk, UNTRACED) || has_omission(walk, UNREADABLE))
        paragraph(document);
    add_texts(document, omission_texts(walk, UNTRACED), "");
    add_texts(document, omission_texts(walk, UNREADABLE), "Skipped ");
}
