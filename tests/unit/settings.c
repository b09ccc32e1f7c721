#include "tests/unit/unit.h"

#include "common/settings.h"

static void assert_window(const char *text, uint64_t operations, uint64_t nanoseconds)
{
    struct window_limit limit;
    assert_true(parse_window(text, &limit));
    assert_int_equal(limit.operations, operations);
    assert_int_equal(limit.nanoseconds, nanoseconds);
}

TEST(windows_read_as_people_type_them)
{
    assert_window(NULL, 1000, UINT64_MAX);
    assert_window(" 10,000\r\n", 10000, UINT64_MAX);
    assert_window("10_000", 10000, UINT64_MAX);
    assert_window("ALL", UINT64_MAX, UINT64_MAX);
    assert_window("120s", UINT64_MAX, 120000000000);
    assert_window("1.5 min", UINT64_MAX, 90000000000);
}

TEST(ambiguous_windows_are_refused)
{
    static const char *const texts[] = {"1.000", "1,5", "-1",
                                        "10k",   "s",   "99999999999999999999999"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_false(parse_window(texts[i], &(struct window_limit){0}));
}

TEST(switches_take_the_usual_words)
{
    enum names_mode mode;
    assert_true(parse_names("True", &mode) && mode == NAMES_UNTIL_FIRST_KERNEL);
    assert_true(parse_names("all", &mode) && mode == NAMES_ALL);
    assert_true(parse_names("off", &mode) && mode == NAMES_OFF);
    assert_false(parse_names("some", &mode));
}

RUN_TESTS(cmocka_unit_test(windows_read_as_people_type_them),
          cmocka_unit_test(ambiguous_windows_are_refused),
          cmocka_unit_test(switches_take_the_usual_words))
