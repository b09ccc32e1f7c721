// A program needs no run: PROGRAM names the built nine-file example.
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "binary/headers.h"

TEST(its_images_and_headers_come_from_the_file_alone)
{
    struct stat status;
    const char *path = getenv("PROGRAM") ?: "";
    assert_int_equal(stat(path, &status), 0);
    struct program program = {resolver_open("/nonexistent", &(struct resolver_options){0}),
                              (int)strtol(getenv("ARCHITECTURE") ?: "0", NULL, 10)};
    struct library executable = {path, {path, NULL, status.st_size, status.st_mtime}};
    APPEND(program.libraries, &executable);
    inspect_library(&program, &executable, READ_LARGE);

    int64_t zero_fills = 0;
    each(image, executable.images)
        zero_fills += zero_fill_count(image);
    assert_int_equal(zero_fills, 9);

    struct header_costs costs = find_header_costs(&program);
    const struct header_cost *cost = *map_text(&costs.by_name, "scratch.hpp");
    assert_non_null(cost);
    assert_int_equal(cost->variable_bytes, 9 * 12000);
}

RUN_TESTS(cmocka_unit_test(its_images_and_headers_come_from_the_file_alone))
