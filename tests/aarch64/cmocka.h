/* Stands in for cmocka under a cross-compiler, whose packages bring only the C library. It has what
 * the tests in CMakeLists.txt use. The first failure ends the program, and so does a skip: those
 * tests skip only if the vector kernels are missing. */
#ifndef TESTS_AARCH64_CMOCKA_H
#define TESTS_AARCH64_CMOCKA_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
    int (*setup)(void **state), (*teardown)(void **state);
};

#define cmocka_unit_test_setup_teardown(test, setup, teardown)                                     \
    { #test, test, setup, teardown }
#define cmocka_unit_test_teardown(test, teardown)                                                  \
    { #test, test, NULL, teardown }
#define cmocka_unit_test(test)                                                                     \
    { #test, test, NULL, NULL }

#define print_error(...) ((void)fprintf(stderr, __VA_ARGS__))
#define vprint_error(format, arguments) ((void)vfprintf(stderr, format, arguments))
#define _fail(file, line) (print_error("\n%s:%d: failed\n", file, line), exit(EXIT_FAILURE))
#define fail_msg(...) (print_error(__VA_ARGS__), _fail(__FILE__, __LINE__))
#define skip() fail_msg("skipped")

#define assert_true(condition) ((condition) ? (void)0 : fail_msg("%s", #condition))
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_int_equal(a, b) assert_true((long long)(a) == (long long)(b))
#define assert_memory_equal(a, b, size) assert_true(memcmp(a, b, size) == 0)

static inline int run_group(const struct CMUnitTest *tests, size_t count, int (*start)(void **),
                            int (*finish)(void **)) {
    void *state = NULL;
    assert_true(!start || start(&state) == 0);
    for (const struct CMUnitTest *test = tests; test < tests + count; test++) {
        print_error("%s\n", test->name);
        assert_true(!test->setup || test->setup(&state) == 0);
        test->run(&state);
        assert_true(!test->teardown || test->teardown(&state) == 0);
    }
    return finish ? finish(&state) : 0;
}

#define cmocka_run_group_tests(tests, start, finish)                                               \
    run_group(tests, sizeof(tests) / sizeof((tests)[0]), start, finish)

#endif
