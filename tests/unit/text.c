#include "tests/unit/unit.h"

#include <stdlib.h>

#include "common/records.h"
#include "report/words/units.h"
#include "util/json.h"

// Mostly bytes that make, or nearly make, the characters that the escaping uses.
static char *random_path(unsigned *seed)
{
    static const unsigned char likely[] = {0xEF, 0x9E, 0x9F, 0x80, 0xBF, 0xC2, 0xED,
                                           0xA0, 0xF4, 0x90, '"',  '\\', '\n', 0x1B};
    size_t length = rand_r(seed) % 12;
    char *path = pool_alloc(length + 1);
    for (size_t i = 0; i < length; i++)
        path[i] = (char)(rand_r(seed) % 4 ? likely[rand_r(seed) % sizeof likely]
                                          : 1 + rand_r(seed) % 255);
    return path;
}

TEST(any_path_is_read_back_as_written)
{
    struct buffer out = {0};
    for (unsigned seed = 1, round = 0; round < 100000; round++) {
        const char *path = random_path(&seed);
        out.length = 0;
        ENCODE(&out, library, 0, .path = path);
        json_t *record = json_loadb(out.data, out.length, 0, NULL);
        assert_non_null(record);
        assert_string_equal(unescape_path(text_of(record, "path")), path);
        json_decref(record);
    }
    buffer_free(&out);
}

TEST(no_control_code_reaches_a_terminal)
{
    for (unsigned seed = 2, round = 0; round < 100000; round++) {
        char piece[13];
        for (const char *text = random_path(&seed); *text;) {
            text += printable_character(text, piece);
            assert_true((unsigned char)*piece >= ' ' && *piece != 0x7F);
            assert_false((unsigned char)piece[0] == 0xC2 && (unsigned char)piece[1] < 0xA0);
            assert_int_not_equal(storable_character_size(piece, strlen(piece)), 0);
        }
    }
}

TEST(unknown_is_never_shown_as_zero)
{
    assert_string_equal(duration_text(UNKNOWN), "unknown");
    assert_string_equal(size_text(UNKNOWN), "unknown");
    assert_string_equal(count_text(UNKNOWN), "unknown");
    assert_string_equal(duration_text(1500000), "1.5 ms");
    assert_string_equal(size_text(12000), "12 KiB");
}

RUN_TESTS(cmocka_unit_test(any_path_is_read_back_as_written),
          cmocka_unit_test(no_control_code_reaches_a_terminal),
          cmocka_unit_test(unknown_is_never_shown_as_zero))
