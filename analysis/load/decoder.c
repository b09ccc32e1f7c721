#include "analysis/load/decoder.h"

#include <stdlib.h>

#include "util/json.h"

enum record_kind kind_named(const char *name)
{
    static enum record_kind latest[2]; // long traces mostly take turns between two kinds
    for (size_t i = 0; i < COUNT_OF(latest); i++)
        if (same_text(name, record_type(latest[i])->name))
            return latest[i];
    for (enum record_kind kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        if (same_text(name, record_type(kind)->name)) {
            latest[1] = latest[0];
            latest[0] = kind;
            return kind;
        }
    }
    return RECORD_KIND_COUNT;
}

static bool has_key(const struct token *token, const char *key, size_t length)
{
    return token->key_length == length && token->key[0] == key[0] &&
           memcmp(token->key, key, length) == 0;
}

const struct token *member_of(const struct token *object, const char *key)
{
    size_t length = strlen(key);
    each_token(member, object)
        if (has_key(member, key, length))
            return member;
    return NULL;
}

int64_t token_number(const struct token *token, int64_t otherwise)
{
    if (!token || token->type != TOKEN_INTEGER)
        return otherwise;
    if (token->integer < -LARGEST_NUMBER)
        return -LARGEST_NUMBER;
    return token->integer < LARGEST_NUMBER ? token->integer : LARGEST_NUMBER;
}

const char *token_text(const struct token *token)
{
    return token ? token->text : NULL;
}

uint64_t token_address(const struct token *token)
{
    return strtoull(token_text(token) ?: "0", NULL, 16);
}

// 0 if it is not listed.
static unsigned label_index(const char *const *labels, const char *label)
{
    for (unsigned i = 0; label && labels[i]; i++)
        if (labels[i][0] == label[0] && strcmp(labels[i], label) == 0)
            return i;
    return 0;
}

static struct triple decode_triple(const struct token *array)
{
    if (array->type != TOKEN_ARRAY || array->size != 4)
        return (struct triple){0};
    return (struct triple){true, array[1].integer, array[2].integer, array[3].integer};
}

// A later release may know more reasons. Its label then stands for the words.
static struct reason decode_reason(const struct token *array)
{
    const char *label = array->size > 1 ? array[1].text : NULL;
    enum reason_id id = label_index(reason_labels, label);
    if (!id)
        return BECAUSE(OTHER, label);
    return (struct reason){id, array->size > 2 ? array[2].text : NULL};
}

static struct texts decode_texts(const struct token *array, struct buffer *storage)
{
    storage->length = 0;
    each_token(item, array)
        buffer_append_text(storage, item->text ?: "");
    return texts_in(storage);
}

static void decode_field(const struct token *token, const struct field *field, size_t index,
                         void *place)
{
    static struct buffer storage[UINT8_MAX]; // for the lists of texts, by field
    union field_value *value = place;
    switch (field->type) {
    case FIELD_NUMBER:
        value->number = token_number(token, 0);
        break;
    case FIELD_OPTIONAL:
        value->optional = present(token_number(token, UNKNOWN));
        break;
    case FIELD_ADDRESS:
        value->address = token_address(token);
        break;
    case FIELD_FLAG:
        *(bool *)place = token->type == TOKEN_TRUE;
        break;
    case FIELD_TEXT:
        value->text = token->text;
        break;
    case FIELD_TEXTS:
        value->texts = decode_texts(token, &storage[index]);
        break;
    case FIELD_TRIPLE:
        *(struct triple *)place = decode_triple(token);
        break;
    case FIELD_CHOICE:
        *(unsigned *)place = label_index(field->labels, token->text);
        break;
    case FIELD_WHY:
        value->reason = decode_reason(token);
        break;
    }
}

void decode_record(const struct token *line, enum record_kind kind, struct record *record)
{
    const struct record_type *type = record_type(kind);
    char *fields = (char *)&record->process;
    memset(record, 0, sizeof *record);
    record->kind = kind;
    record->time = value_of(present(token_number(member_of(line, "t"), UNKNOWN)));
    // Members nearly always come in the order of the fields, so each search goes on from the last.
    size_t next = 0;
    each_token(member, line) {
        if (has_key(member, "kind", 4) || has_key(member, "t", 1))
            continue;
        for (size_t tries = 0; tries < type->field_count; tries++) {
            const struct field *field = &type->fields[next];
            next = next + 1 == type->field_count ? 0 : next + 1;
            if (has_key(member, field->key, field->key_length)) {
                decode_field(member, field, field - type->fields, fields + field->offset);
                break;
            }
        }
    }
}
