#include "report/layout/html.h"

#include <stdlib.h>

static const unsigned char page_text[] = {
#include <report/page_bytes.h>
    0};

void write_page(const char *title, json_t *document, json_t *choices, FILE *out)
{
    json_t *data = JSON_OBJECT({"title", json_text(title)}, {"document", document},
                               {"choices", choices ?: json_array()},
                               {"footer", json_text("ctxtrace " CTXTRACE_VERSION)});
    char *text = json_dumps(data, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    fprintf(out, "%s<script type=\"application/json\" id=\"data\">", (const char *)page_text);
    // With no "<" in it, no name from a trace can end this element.
    for (const char *c = text; c && *c; c++) {
        if (*c == '<')
            fputs("\\u003c", out);
        else
            putc(*c, out);
    }
    fputs("</script><script>drawPage()</script>\n", out);
    free(text);
    json_decref(data);
}
