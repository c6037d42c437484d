#include "planted.h"

#include "doubles.h"

#include <nccl.h>
#include <stdlib.h>

static ncclComm_t comm;

static ncclResult_t settle(ncclResult_t result)
{
    while (result == ncclInProgress)
        OK(ncclCommGetAsyncError(comm, &result));
    return result;
}

static ncclResult_t try_to_join(bool blocking)
{
    ncclUniqueId id;
    OK(ncclGetUniqueId(&id));
    share(&id, sizeof id);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = blocking;
    return ncclCommInitRankConfig(&comm, 2, id, rank, &config);
}

static void join(bool blocking)
{
    OK(settle(try_to_join(blocking)));
}

/* Only where a hang is certain, so that a slow machine cannot fail a correct program. */
static void lose_patience_if(bool bug)
{
    if (bug)
        setenv("DOUBLES_PATIENCE_MS", "50", 1);
}

static void send_to(int peer, CUdeviceptr block)
{
    OK(ncclSend(pointer(block), BYTES, ncclChar, peer, comm, stream));
}

static void receive_from(int peer, CUdeviceptr block)
{
    OK(ncclRecv(pointer(block), BYTES, ncclChar, peer, comm, stream));
}

static ncclResult_t swap(CUdeviceptr out, CUdeviceptr in)
{
    OK(ncclGroupStart());
    send_to(1 - rank, out);
    receive_from(1 - rank, in);
    return ncclGroupEnd();
}

static ncclResult_t broadcast(void *block, int root)
{
    return ncclBroadcast(block, block, BYTES, ncclChar, root, comm, stream);
}

static void shares_a_gpu(bool bug)
{
    setenv("TEST_GPUS", "shared", 1);
    setenv("NCCL_HOSTID", bug || rank ? "one" : "another", 1);
    OK(try_to_join(true));
}

static void receives_into_a_larger_buffer(bool bug)
{
    const CUdeviceptr block = device_block(rank);
    join(true);
    if (rank == 0)
        OK(ncclSend(pointer(block), BYTES - bug, ncclChar, 1, comm, stream));
    else
        receive_from(0, block);
    check_device(block, 0);
}

static void skips_an_empty_send_on_one_side(bool bug)
{
    const CUdeviceptr block = device_block(rank);
    join(true);
    if (rank == 0 && bug)
        OK(ncclSend(NULL, 0, ncclChar, 1, comm, stream));
    (rank == 0 ? send_to : receive_from)(1 - rank, block);
    check_device(block, 0);
}

static void disagrees_on_the_root(bool bug)
{
    const CUdeviceptr block = device_block(rank);
    join(true);
    OK(broadcast(pointer(block), bug ? rank : 1));
    check_device(block, 1);
}

static void disagrees_on_the_collective(bool bug)
{
    const CUdeviceptr out = device_block(1), in = device_block(0);
    join(true);
    OK((bug && rank ? ncclAlltoAll : ncclAllGather)(pointer(out), pointer(in), BYTES / 2, ncclChar,
                                                    comm, stream));
    check_device(in, 1);
}

static void relays_within_a_group(bool bug)
{
    const CUdeviceptr first = device_block(rank), second = device_block(2), third = device_block(2);
    join(true);
    if (bug)
        OK(ncclGroupStart());
    OK(swap(first, second));
    OK(swap(second, third));
    if (bug)
        OK(ncclGroupEnd());
    check_device(third, rank);
}

static void exchanges_in_place(bool bug)
{
    const CUdeviceptr out = device_block(1), in = bug ? out : device_block(0);
    join(true);
    OK(ncclAlltoAll(pointer(out), pointer(in), BYTES / 2, ncclChar, comm, stream));
    check_device(in, 1);
}

static void sends_to_itself_without_a_group(bool bug)
{
    const CUdeviceptr out = device_block(1), in = device_block(0);
    join(true);
    if (!bug)
        OK(ncclGroupStart());
    send_to(rank, out);
    receive_from(rank, in);
    OK(ncclGroupEnd());
    check_device(in, 1);
}

static void ends_a_group_twice(bool bug)
{
    OK(ncclGroupStart());
    for (int i = 0; i <= bug; i++)
        OK(ncclGroupEnd());
}

static void relies_on_buffering(bool bug)
{
    const CUdeviceptr out = device_block(rank), in = device_block(2);
    join(true);
    OK(swap(out, in));
    lose_patience_if(bug);
    if (bug || rank == 0)
        send_to(1 - rank, out);
    receive_from(1 - rank, in);
    if (!bug && rank == 1)
        send_to(0, out);
    check_device(in, 1 - rank);
}

static void broadcasts_pageable_memory(bool bug)
{
    static char pageable[BYTES];
    char *block = bug ? pageable : pinned_block(rank);
    join(true);
    OK(broadcast(block, 1));
    OK(cuStreamSynchronize(stream));
    check_host(block, 1);
}

static void broadcasts_from_another_device(bool bug)
{
    join(true);
    use_device(bug);
    OK(broadcast(pointer(device_block(0)), 0));
    OK(cuStreamSynchronize(stream));
}

static void calls_during_a_call(bool bug)
{
    const CUdeviceptr out = device_block(rank), in = device_block(2);
    join(false);
    for (int i = 0; i < TRIES; i++) {
        const ncclResult_t result = swap(out, in);
        if (!bug)
            OK(settle(result));
    }
    check_device(in, 1 - rank);
}

static void waits_on_the_stream_before_the_launch(bool bug)
{
    const CUdeviceptr out = device_block(rank);
    join(false);
    for (int i = 0; i < TRIES; i++) {
        const CUdeviceptr in = device_block(2);
        const ncclResult_t result = swap(out, in);
        if (!bug)
            OK(settle(result));
        check_device(in, 1 - rank);
    }
}

static void waits_for_a_rank_that_failed_to_join(bool bug)
{
    doubles_fail("ncclCommInitRankConfig", rank == 1 ? 1 : -1);
    const ncclResult_t result = try_to_join(false);
    EXPECT(result, rank == 1 ? ncclSystemError : ncclInProgress);
    lose_patience_if(bug);
    if (bug)
        settle(result);
    OK(ncclCommAbort(comm));
}

static void fail_on_rank_1(void)
{
    const CUdeviceptr out = device_block(rank), in = device_block(2);
    join(false);
    doubles_fail("ncclKernel", rank == 1 ? 1 : -1);
    ncclResult_t state = settle(swap(out, in));
    while (rank == 1 && state == ncclSuccess) {
        EXPECT(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
        OK(ncclCommGetAsyncError(comm, &state));
    }
    barrier();
}

static void aborts_on_one_rank_only(bool bug)
{
    setenv("DOUBLES_ABORT_WAITS", "0", 1);
    fail_on_rank_1();
    if (rank == 1 || !bug)
        OK(ncclCommAbort(comm));
    lose_patience_if(bug);
    OK(cuStreamSynchronize(stream));
}

static void aborts_before_it_tells_the_others(bool bug)
{
    fail_on_rank_1();
    lose_patience_if(bug);
    if (rank == 1 && bug)
        OK(ncclCommAbort(comm));
    barrier();
    OK(ncclCommAbort(comm));
}

static void misses_a_remote_error(bool bug)
{
    setenv("DOUBLES_REMOTE_ERRORS", "1", 1);
    fail_on_rank_1();
    lose_patience_if(bug);
    ncclResult_t state = ncclSuccess;
    while (rank == 0 && cuStreamQuery(stream) == CUDA_ERROR_NOT_READY && state != ncclRemoteError)
        if (!bug)
            OK(ncclCommGetAsyncError(comm, &state));
    OK(ncclCommAbort(comm));
}

static void destroys_a_failed_communicator(bool bug)
{
    fail_on_rank_1();
    OK(bug && rank == 1 ? ncclCommDestroy(comm) : ncclCommAbort(comm));
}

static void ends_a_communicator_twice(bool bug)
{
    join(true);
    OK(ncclCommFinalize(comm));
    OK(ncclCommDestroy(comm));
    OK(ncclCommAbort(bug ? comm : NULL));
}

const struct program nccl_programs[] = {
    PROGRAM(shares_a_gpu, 2, "try_to_join(true) gave 5"),
    PROGRAM(receives_into_a_larger_buffer, 2, BREAKS("mismatch")),
    PROGRAM(skips_an_empty_send_on_one_side, 2, BREAKS("mismatch")),
    PROGRAM(disagrees_on_the_root, 2, BREAKS("mismatch")),
    PROGRAM(disagrees_on_the_collective, 2, BREAKS("mismatch")),
    PROGRAM(relays_within_a_group, 2, BREAKS("dependency")),
    PROGRAM(exchanges_in_place, 2, BREAKS("dependency")),
    PROGRAM(sends_to_itself_without_a_group, 2, BREAKS("self")),
    PROGRAM(ends_a_group_twice, 1, BREAKS("group")),
    PROGRAM(relies_on_buffering, 2, BREAKS("hang")),
    PROGRAM(broadcasts_pageable_memory, 2, BREAKS("memory")),
    PROGRAM(broadcasts_from_another_device, 2, BREAKS("context")),
    PROGRAM(calls_during_a_call, 2, BREAKS("in-progress")),
    PROGRAM(waits_on_the_stream_before_the_launch, 2, WRONG_DATA),
    PROGRAM(waits_for_a_rank_that_failed_to_join, 2, BREAKS("hang")),
    PROGRAM(aborts_on_one_rank_only, 2, BREAKS("hang")),
    PROGRAM(aborts_before_it_tells_the_others, 2, BREAKS("hang")),
    PROGRAM(misses_a_remote_error, 2, BREAKS("hang")),
    PROGRAM(destroys_a_failed_communicator, 2, BREAKS("failed")),
    PROGRAM(ends_a_communicator_twice, 2, BREAKS("handle")),
    {0},
};
