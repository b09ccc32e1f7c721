#include "tests/unit/unit.h"

#include "analysis/load/decoder.h"

static void fill(const struct field *field, void *place, int64_t serial)
{
    union field_value *value = place;
    if (field->type == FIELD_NUMBER)
        value->number = -serial;
    else if (field->type == FIELD_OPTIONAL)
        value->optional = present(serial - 1);
    else if (field->type == FIELD_ADDRESS)
        value->address = UINT64_MAX - serial;
    else if (field->type == FIELD_FLAG)
        *(bool *)place = true;
    else if (field->type == FIELD_TEXT)
        value->text = field->key;
    else if (field->type == FIELD_TEXTS)
        value->texts = (struct texts){"a \"b\"\0\0c", 9};
    else if (field->type == FIELD_TRIPLE)
        *(struct triple *)place = (struct triple){true, 0, UINT32_MAX, serial};
    else if (field->type == FIELD_CHOICE)
        *(unsigned *)place = 1;
    else
        value->reason = BECAUSE(PROGRAM_CALLED, field->key);
}

static const struct token *parsed(struct buffer *line)
{
    size_t length = line->length;
    buffer_append(line, (char[JSON_LINE_PADDING]){0}, JSON_LINE_PADDING);
    return parse_json_line(line->data, length);
}

TEST(every_field_of_every_record_is_read_back)
{
    for (enum record_kind kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        const struct record_type *type = record_type(kind);
        struct record written, read;
        struct buffer first = {0}, second = {0};
        memset(&written, 0, sizeof written);
        for (size_t i = 0; i < type->field_count; i++)
            fill(&type->fields[i], (char *)&written.process + type->fields[i].offset,
                 (int64_t)i + 1);
        encode_record(&first, kind, 7, &written.process);
        const struct token *line = parsed(&first);
        for (size_t i = 0; i < type->field_count; i++)
            assert_non_null(member_of(line, type->fields[i].key));
        assert_int_equal(kind_named(token_text(member_of(line, "kind"))), kind);
        decode_record(line, kind, &read);
        encode_record(&second, kind, read.time, &read.process);
        buffer_append(&second, "", 1);
        assert_string_equal(first.data, second.data);
    }
}

TEST(what_a_later_release_adds_is_skipped)
{
    struct buffer line = {0};
    struct record record;
    const char *text = "{\"new\":{\"why\":1},\"why\":[\"novel\"],\"evidence\":\"novel\"}";
    buffer_append(&line, text, strlen(text));
    decode_record(parsed(&line), RECORD_coverage_end, &record);
    assert_int_equal(record.time, UNKNOWN);
    assert_int_equal(record.coverage_end.evidence, EVIDENCE_OTHER);
    assert_int_equal(record.coverage_end.why.id, REASON_OTHER);
    assert_string_equal(record.coverage_end.why.detail, "novel");
}

RUN_TESTS(cmocka_unit_test(every_field_of_every_record_is_read_back),
          cmocka_unit_test(what_a_later_release_adds_is_skipped))
