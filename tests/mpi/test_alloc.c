/* coll_alloc as an allocator. test_large_paths.c sends its memory. */
#include "support/api_calls.h"
#include "support/pattern.h"
#include "support/usage.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static unsigned char *filled(size_t bytes, uint32_t seed)
{
    void *memory = NULL;
    CHECK_OK(coll_alloc(bytes, &memory));
    CHECK((uintptr_t)memory % 64 == 0 && memory, "%p is not aligned", memory);
    pattern_fill(memory, bytes, seed);
    return memory;
}

static void test_arguments(void)
{
    void *memory = &memory;
    CHECK_REJECTED(coll_alloc(8, NULL), "null");
    CHECK_OK(coll_alloc(0, &memory));
    CHECK(!memory, "there is memory for no bytes");
    memory = &memory;
    CHECK_STATUS(coll_alloc(SIZE_MAX - 9, &memory), COLL_ERR_MEMORY);
    CHECK(!memory, "a failure left the pointer set");
    coll_free(NULL);
}

/* All of this is several times the first segment, which must be enough if gaps are used again. */
static void test_blocks_stay_apart(void)
{
    enum { BLOCKS = 40, TURNS = 1500 };
    unsigned char *blocks[BLOCKS] = {0};
    size_t sizes[BLOCKS] = {0};
    uint64_t randomness = 1;
    const int segments = usage_now().system_v_mappings;
    for (int turn = 0; turn < TURNS + BLOCKS; turn++) {
        const uint32_t i = turn < TURNS ? draw(&randomness, BLOCKS) : (uint32_t)turn - TURNS;
        pattern_check(blocks[i], sizes[i], i);
        coll_free(blocks[i]);
        sizes[i] = 1 + draw(&randomness, turn % 2 ? MIB / 2 : 20000);
        blocks[i] = turn < TURNS ? filled(sizes[i], i) : NULL;
    }
    CHECK_EQUAL(usage_now().system_v_mappings, segments + 1);
}

static void test_pages_go_back(void)
{
    const size_t bytes = 200 * (size_t)MIB;
    unsigned char is_resident = 0;
    void *memory = NULL;
    CHECK_OK(coll_alloc(bytes, &memory));
    unsigned char *last_page = (unsigned char *)memory + bytes - sysconf(_SC_PAGESIZE);
    *last_page = 1;
    CHECK(mincore(last_page, 1, &is_resident) == 0 && is_resident & 1, "the page is not there");
    coll_free(memory);
    CHECK(mincore(last_page, 1, &is_resident) == 0 && !(is_resident & 1), "the page was kept");
}

static void test_child_leaves_the_parent_alone(void)
{
    unsigned char *kept = filled(MIB, 1), *later = NULL;
    int go[2], status = -1;
    char token = 0;
    CHECK_EQUAL(pipe(go), 0);
    const pid_t child = fork();
    if (child == 0) {
        void *own = NULL;
        if (read(go[0], &token, 1) != 1 || coll_alloc(MIB, &own) != COLL_OK)
            _exit(1);
        memset(own, 0, MIB);
        coll_free(kept);
        _exit(0);
    }
    later = filled(MIB, 2);
    CHECK(write(go[1], &token, 1) == 1 && waitpid(child, &status, 0) == child && status == 0,
          "the child failed");
    pattern_check(kept, MIB, 1);
    pattern_check(later, MIB, 2);
    coll_free(kept);
    coll_free(later);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    test_arguments();
    test_blocks_stay_apart();
    test_pages_go_back();
    test_child_leaves_the_parent_alone();
    return test_end();
}
