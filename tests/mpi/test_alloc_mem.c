/* MPI_Alloc_mem under the preload: which requests coll serves, and that MPI can use the memory. */
#include "support/pattern.h"
#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 300001 };

static bool is_in_segment(const void *memory)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps, "cannot read the mappings");
    bool found = false;
    for (char line[8192], *rest = NULL; !found && fgets(line, sizeof line, maps);)
        found = strtoumax(line, &rest, 16) <= (uintptr_t)memory &&
                (uintptr_t)memory < strtoumax(rest + 1, NULL, 16) && strstr(line, "/SYSV");
    fclose(maps);
    return found;
}

static unsigned char *allocate(MPI_Aint bytes, MPI_Info info, bool served)
{
    unsigned char *memory = NULL;
    CHECK_EQUAL(MPI_Alloc_mem(bytes, info, &memory), MPI_SUCCESS);
    CHECK_EQUAL(is_in_segment(memory), served);
    return memory;
}

static void test_collective_and_window(bool served)
{
    const MPI_Aint bytes = (MPI_Aint)BLOCK * world_size;
    unsigned char *send = allocate(bytes, MPI_INFO_NULL, served);
    unsigned char *receive = allocate(bytes, MPI_INFO_NULL, served);
    for (int call = 0; call < 10; call++) {
        for (int to = 0; to < world_size; to++)
            pattern_fill(send + (size_t)to * BLOCK, BLOCK, pattern_seed(call, world_rank, to));
        MPI_Alltoall(send, BLOCK, MPI_BYTE, receive, BLOCK, MPI_BYTE, MPI_COMM_WORLD);
        for (int from = 0; from < world_size; from++)
            pattern_check(receive + (size_t)from * BLOCK, BLOCK,
                          pattern_seed(call, from, world_rank));
    }

    MPI_Win window = MPI_WIN_NULL;
    const int next = (world_rank + 1) % world_size;
    pattern_fill(send, BLOCK, world_rank);
    MPI_Win_create(send, BLOCK, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Get(receive, BLOCK, MPI_BYTE, next, 0, BLOCK, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    pattern_check(receive, BLOCK, next);
    CHECK_EQUAL(MPI_Free_mem(send), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Free_mem(receive), MPI_SUCCESS);
}

static void test_what_is_left_to_the_mpi(void)
{
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    CHECK_EQUAL(MPI_Free_mem(allocate(BLOCK, info, false)), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Free_mem(allocate(100, MPI_INFO_NULL, false)), MPI_SUCCESS);
    MPI_Info_free(&info);
}

int main(void)
{
    test_begin(MPI_THREAD_SINGLE);
    const bool all = test_case_is("on"), some = test_case_is("some");
    const bool disabled = test_case_is("disabled"), by_default = test_case_is("default");
    if (!by_default)
        setenv("COLL_ALLOC_MEM", some && world_rank == 1 ? "no" : " Yes", 1);
    if (disabled)
        setenv("COLL_DISABLE", "1", 1);
    test_collective_and_window(all || (some && world_rank != 1));
    test_what_is_left_to_the_mpi();
    return test_end();
}
