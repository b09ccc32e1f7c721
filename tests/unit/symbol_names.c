#include "tests/unit/unit.h"

#include "binary/binary.h"
#include "binary/symbol_names.h"

TEST(nvcc_decorations_are_dropped)
{
    assert_string_equal(readable_name("__nv_static_30__2d2103e9_9_stage1_cu__Z4add1v_scratch"),
                        "scratch");
    assert_string_equal(readable_name("_ZN32_INTERNAL_1b2c3d4e_6_app_cu_main6thrust3seqE"),
                        "thrust::seq");
    assert_string_equal(readable_name("__nv_static_999__short"), "__nv_static_999__short");
    assert_string_equal(source_in_symbol("__nv_static_30__2d2103e9_9_stage1_cu__Z4add1v_scratch"),
                        "stage1.cu");
    assert_null(source_in_symbol("scratch"));
}

TEST(signatures_are_stripped)
{
    assert_string_equal(without_signature("void ns::kernel<int, 4>(float*, int)"),
                        "ns::kernel<int, 4>");
    assert_string_equal(short_name("void ns::kernel<std::pair<int, int> >(void (*)(int))"),
                        "ns::kernel");
    assert_string_equal(short_name("(anonymous namespace)::f(int) const"),
                        "(anonymous namespace)::f");
    assert_string_equal(short_name("Less::operator()(int) const"), "Less::operator()");
    assert_string_equal(short_name("f(int) [clone .cold]"), "f");
    assert_string_equal(short_name("<module>"), "<module>");
}

TEST(source_files_are_recognised)
{
    assert_string_equal(nvcc_source_stem("/tmp/tmpxft_00000fbc_00000000-10_my_stage.cudafe1.cpp"),
                        "my_stage");
    assert_string_equal(nvcc_source_stem("tmpxft_00000fbc_00000000-6_a.compute_90.cudafe1.cpp"),
                        "a");
    assert_null(nvcc_source_stem("main.cpp"));
    assert_string_equal(header_name("/usr/include/boost/thread.hpp"), "boost/thread.hpp");
    assert_string_equal(header_name("/usr/include/c++/12/iostream"), "iostream");
    assert_string_equal(header_name("/src/scratch.hpp"), "scratch.hpp");
    assert_string_equal(tidy_path("/a/b/../c/./d//e"), "/a/c/d/e");
    assert_string_equal(tidy_path("../a/b"), "../a/b");
}

RUN_TESTS(cmocka_unit_test(nvcc_decorations_are_dropped), cmocka_unit_test(signatures_are_stripped),
          cmocka_unit_test(source_files_are_recognised))
