#include "common/records.h"

#include "common/json_writer.h"
#include "common/text.h"

#define ID(name, label) label,
#define CHOICES(type, ids) const char *const type##_labels[] = {ids NULL};
#include "common/choices.def"

// Each field needs its record's type, which the macro around it cannot pass in. So every list of
// fields is made inside a function of its own, where `this_record` names that type.
#define FIELD(key, type, labels) {#key, sizeof #key - 1, type, offsetof(this_record, key), labels},
#define NUMBER(key, meaning) FIELD(key, FIELD_NUMBER, NULL)
#define OPTIONAL(key, meaning) FIELD(key, FIELD_OPTIONAL, NULL)
#define ADDRESS(key, meaning) FIELD(key, FIELD_ADDRESS, NULL)
#define FLAG(key, meaning) FIELD(key, FIELD_FLAG, NULL)
#define TEXT(key, meaning) FIELD(key, FIELD_TEXT, NULL)
#define TEXTS(key, meaning) FIELD(key, FIELD_TEXTS, NULL)
#define TRIPLE(key, meaning) FIELD(key, FIELD_TRIPLE, NULL)
#define CHOICE(key, type, meaning) FIELD(key, FIELD_CHOICE, type##_labels)
#define WHY(key, meaning) FIELD(key, FIELD_WHY, reason_labels)
#define RECORD(kind, meaning, ...)                                                \
    static const struct record_type *kind##_type(void)                            \
    {                                                                             \
        typedef struct kind##_record this_record;                                 \
        static const struct field fields[] = {__VA_ARGS__};                       \
        static const struct record_type type = {#kind, fields, COUNT_OF(fields)}; \
        return &type;                                                             \
    }
#include "common/records.def"

const struct record_type *record_type(enum record_kind kind)
{
    static const struct record_type *(*const types[])(void) = {
#define RECORD(kind, meaning, fields) kind##_type,
#include "common/records.def"
    };
    return types[kind]();
}

static void put_texts(struct buffer *out, const char *key, struct texts texts)
{
    open_array(out, key);
    each_text(text, texts)
        put_text(out, NULL, text);
    close_array(out);
}

static void put_triple(struct buffer *out, const char *key, struct triple triple)
{
    open_array(out, key);
    put_int(out, NULL, triple.x);
    put_int(out, NULL, triple.y);
    put_int(out, NULL, triple.z);
    close_array(out);
}

static void put_reason(struct buffer *out, const char *key, struct reason reason)
{
    open_array(out, key);
    put_text(out, NULL, reason_labels[reason.id]);
    put_text(out, NULL, reason.detail);
    close_array(out);
}

static void put_field(struct buffer *out, const struct field *field, const void *place)
{
    const union field_value *value = place;
    if (field->type == FIELD_NUMBER && value->number)
        put_int(out, field->key, value->number);
    else if (field->type == FIELD_OPTIONAL && value_of(value->optional) != UNKNOWN)
        put_int(out, field->key, value_of(value->optional));
    else if (field->type == FIELD_ADDRESS && value->address)
        put_address(out, field->key, value->address);
    else if (field->type == FIELD_FLAG && *(const bool *)place)
        put_true(out, field->key);
    else if (field->type == FIELD_TEXT)
        put_text(out, field->key, value->text);
    else if (field->type == FIELD_TEXTS && value->texts.length)
        put_texts(out, field->key, value->texts);
    else if (field->type == FIELD_TRIPLE && ((const struct triple *)place)->known)
        put_triple(out, field->key, *(const struct triple *)place);
    else if (field->type == FIELD_CHOICE && *(const unsigned *)place)
        put_text(out, field->key, field->labels[*(const unsigned *)place]);
    else if (field->type == FIELD_WHY && value->reason.id)
        put_reason(out, field->key, value->reason);
}

void encode_record(struct buffer *out, enum record_kind kind, uint64_t time, const void *fields)
{
    const struct record_type *type = record_type(kind);
    buffer_append(out, "{", 1);
    put_text(out, "kind", type->name);
    put_int(out, "t", (int64_t)time);
    for (const struct field *field = type->fields; field < type->fields + type->field_count;
         field++)
        put_field(out, field, (const char *)fields + field->offset);
    buffer_append(out, "}\n", 2);
}
