/* However long a call is, and whoever has to pack it, that takes little memory. */
#include "support/any_call.h"
#include "support/expect.h"
#include "support/usage.h"

#include <malloc.h>
#include <stdio.h>

enum { MIB = 1 << 20, ROW_WORDS = 1009 }; /* a prime, which no slice is a multiple of */
static const long long MOST_BYTES = 16LL * MIB;

static long long greatest_rise;

static void measure(struct any_call call)
{
    any_prepare(&call);
    const long long before = usage_reset_peak();
    any_make(&call);
    const long long rise = usage_peak() - before;
    CHECK(rise <= MOST_BYTES, "the call took %lld more bytes", rise);
    greatest_rise = rise > greatest_rise ? rise : greatest_rise;
    any_check(&call);
    any_free(&call);
    expect_calls(any_operation(call.kind), BY_COLL, 1);
}

int main(void)
{
    const long long bytes = (test_case_is("640MiB")  ? 640LL
                             : test_case_is("64MiB") ? 64LL
                                                     : 18LL) *
                            MIB;
    mallopt(M_MMAP_THRESHOLD, MIB); /* or freed memory could serve a call unseen */
    test_begin(MPI_THREAD_SINGLE);
    MPI_Barrier(MPI_COMM_WORLD); /* which loads coll */
    const struct usage before = usage_now();
    for (enum any_kind kind = 0; kind < ANY_BARRIER; kind++) {
        /* One kind for each way of packing keeps the longest case short. */
        if (test_case_is("640MiB") && kind != ANY_BCAST && kind != ANY_ALLTOALL &&
            kind != ANY_ALLREDUCE)
            continue;
        const bool is_one_block =
            kind == ANY_BCAST || kind == ANY_REDUCE || kind == ANY_ALLREDUCE || kind >= ANY_SCAN;
        const int rows = (int)(bytes / (is_one_block ? 1 : world_size) / ROW_WORDS / 4);
        const enum any_typing own = world_rank == 1 ? ONE_VECTOR : ADJOINING;
        struct any_call call = {kind,
                                ANY_BLOCKING,
                                rows,
                                ROW_WORDS,
                                .root = 1,
                                .send = own,
                                .receive = kind < ANY_REDUCE ? own : ADJOINING,
                                .comm = MPI_COMM_WORLD};
        measure(call);
        call.in_place = true;
        call.send = call.receive = ROW_ELEMENTS;
        measure(call);
    }
    const long long kept = usage_now().resident_bytes - before.resident_bytes;
    CHECK(kept <= 2 * MOST_BYTES, "%lld bytes were kept", kept);
    if (world_rank == 1)
        printf("the greatest rise was %.1f MiB, and %.1f MiB were kept\n",
               (double)greatest_rise / MIB, (double)kept / MIB);
    return test_end();
}
