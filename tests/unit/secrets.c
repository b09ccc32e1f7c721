#include "tests/unit/unit.h"

#include "shim/secrets.h"
#include "util/json.h"

static const char *masked(const char *const *words)
{
    struct buffer out = {0};
    struct masking masking = {0};
    const char *joined = NULL;
    open_array(&out, NULL);
    for (; *words; words++)
        put_masked(&out, *words, &masking);
    close_array(&out);
    json_t *array = json_loadb(out.data, out.length, 0, NULL);
    each_element(word, array) joined = join(joined, "|", copy(json_string_value(word)));
    json_decref(array);
    buffer_free(&out);
    return joined;
}

#define MASKED(...) masked((const char *[]){__VA_ARGS__, NULL})

TEST(secrets_are_masked)
{
    assert_string_equal(MASKED("serve", "--api-key", "abc", "--port", "80"),
                        "serve|--api-key|***|--port|80");
    assert_string_equal(MASKED("--hf-token=two words"), "--hf-token=***");
    assert_string_equal(MASKED("env", "AWS_SECRET_ACCESS_KEY=abc"),
                        "env|AWS_SECRET_ACCESS_KEY=***");
    assert_string_equal(MASKED("-c", "app --password abc --fast"), "-c|app --password *** --fast");
    assert_string_equal(MASKED("login(token='a b'); go()"), "login(token='***'); go()");
    assert_string_equal(MASKED("{\"api_key\": \"abc\", \"n\": 1}"),
                        "{\"api_key\": \"***\", \"n\": 1}");
    assert_string_equal(MASKED("-H", "Authorization: Bearer abc"), "-H|Authorization: ***");
    assert_string_equal(MASKED("s3://user:abc@host/x"), "s3://***@host/x");
    assert_string_equal(MASKED("hf_madeUpMadeUpMadeUpMadeUp"), "***");
}

TEST(other_arguments_are_kept)
{
    assert_string_equal(MASKED("--max-tokens", "5", "--tokenizer=gpt2", "", "http://host/a@b"),
                        "--max-tokens|5|--tokenizer=gpt2||http://host/a@b");
    assert_string_equal(MASKED("--no-auth", "--port", "80"), "--no-auth|--port|80");
}

RUN_TESTS(cmocka_unit_test(secrets_are_masked), cmocka_unit_test(other_arguments_are_kept))
