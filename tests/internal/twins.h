/* Memory for comparing a vector kernel with its plain twin. */
#ifndef TESTS_INTERNAL_TWINS_H
#define TESTS_INTERNAL_TWINS_H

#include "core/status.h"
#include "cpu/kernels.h"
#include "support/harness.h"
#include "support/random.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PLAIN, VECTOR, TWINS };

/* Skips the test on a processor that has no vector kernels. Successive rounds take each of the
 * instruction sets that it has. */
static inline void get_twins(const pf_kernels *twins[TWINS], int round) {
    twins[PLAIN] = pf_kernels_get(PF_DISABLE_SIMD);
    twins[VECTOR] = pf_kernels_get(round & 1 ? PF_DISABLE_AVX512 : 0);
    if (strcmp(twins[PLAIN]->instruction_set, twins[VECTOR]->instruction_set) == 0)
        skip();
}

/* Random bytes between two pages that cannot be touched. The twins write to arenas that begin
 * alike, so comparing whole arenas also finds a write outside the output. */
typedef struct arena {
    char *bytes;
    int64_t size;
} arena;

static inline arena arena_create(int64_t least_size) {
    const int64_t page = sysconf(_SC_PAGESIZE);
    const int64_t size = pf_round_up(least_size, page);
    char *pages = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED);
    assert_int_equal(mprotect(pages + page, size, PROT_READ | PROT_WRITE), 0);
    rng random = rng_for("arena", 0);
    for (int64_t i = 0; i < size / 8; i++)
        ((uint64_t *)(pages + page))[i] = rng_bits(&random);
    return (arena){pages + page, size};
}

static inline void arena_destroy(arena memory) {
    const int64_t page = sysconf(_SC_PAGESIZE);
    munmap(memory.bytes - page, memory.size + 2 * page);
}

/* An offset for `bytes`: against either end, where an overrun faults, or else anywhere. */
static inline int64_t arena_place(arena memory, int64_t bytes, int64_t alignment, rng *random) {
    const int64_t last = (memory.size - bytes) / alignment;
    const int64_t choices[] = {0, last, rng_int(random, 0, last)};
    return choices[rng_int(random, 0, 2)] * alignment;
}

static inline void assert_arenas_equal(const arena outputs[TWINS], const char *kernel, int round) {
    if (memcmp(outputs[PLAIN].bytes, outputs[VECTOR].bytes, outputs[PLAIN].size) != 0)
        fail_msg("%s differs from its twin in round %d", kernel, round);
}

/* A cmocka state: one arena to read, and one for each twin to write. */
typedef struct arenas {
    arena input, outputs[TWINS];
} arenas;

static inline int create_arenas(void **state) {
    enum { SIZE = 192 << 10 };
    static arenas memory;
    memory = (arenas){arena_create(SIZE), {arena_create(SIZE), arena_create(SIZE)}};
    *state = &memory;
    return 0;
}

static inline int destroy_arenas(void **state) {
    const arenas *memory = *state;
    arena_destroy(memory->input);
    arena_destroy(memory->outputs[PLAIN]);
    arena_destroy(memory->outputs[VECTOR]);
    return 0;
}

#define TWIN_TEST(name) cmocka_unit_test_setup_teardown(name, create_arenas, destroy_arenas)

#endif
