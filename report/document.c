#include "report/document.h"

#include <stdarg.h>

json_t *new_document(void)
{
    json_t *document = json_array();
    paragraph(document);
    return document;
}

static json_t *appended(json_t *array, json_t *item)
{
    json_array_append_new(array, item);
    return item;
}

json_t *paragraph(json_t *document)
{
    return appended(document, JSON_OBJECT({"blocks", json_array()}));
}

json_t *add_block(json_t *document, const char *type, json_t *members)
{
    json_object_set_new(members, "type", json_text(type));
    return appended(
        json_object_get(json_array_get(document, json_array_size(document) - 1), "blocks"),
        members);
}

void heading(json_t *document, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    add_block(document, "heading",
              JSON_OBJECT({"text", json_text(format_list(pattern, arguments))}));
    va_end(arguments);
}

void styled(json_t *document, enum style style, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    add_block(document, "line",
              JSON_OBJECT({"text", json_text(format_list(pattern, arguments))},
                          {"style", json_integer(style)}));
    va_end(arguments);
}

json_t *add_table(json_t *document, const struct column *columns, size_t count)
{
    json_t *list = json_array();
    for (const struct column *column = columns; column < columns + count; column++)
        appended(list, JSON_OBJECT({"title", json_text(column->title)},
                                   {"width", json_integer(column->width)},
                                   {"right", json_boolean(column->fit == RIGHT)},
                                   {"cut", json_boolean(column->fit == CUT)},
                                   {"gap", json_integer(column->gap)}));
    return add_block(document, "table", JSON_OBJECT({"columns", list}, {"rows", json_array()}));
}

json_t *add_row(json_t *table, const char *const *cells)
{
    json_t *texts = json_array();
    for (size_t i = 0; i < json_array_size(json_object_get(table, "columns")); i++)
        appended(texts, json_text(cells[i] ?: ""));
    return appended(json_object_get(table, "rows"), JSON_OBJECT({"cells", texts}));
}

void add_note(json_t *row, const char *text)
{
    appended(member_or_new(row, "notes", json_array()), json_text(text));
}
