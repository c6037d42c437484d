#include "trial.h"

#include "support/pattern.h"

#include <string.h>

enum { GAP = 5 };

static bool is_in_place(enum operation operation)
{
    return operation == ALLTOALL_IN_PLACE || operation == ALLTOALLV_IN_PLACE ||
           operation == ALLGATHER_IN_PLACE;
}

static bool has_root(const struct trial *trial)
{
    return trial->operation == BCAST || trial->operation == MULTICAST;
}

static bool is_personal(const struct trial *trial)
{
    return trial->operation >= ALLTOALL && trial->operation <= ALLTOALLV_IN_PLACE;
}

static bool is_varied(const struct trial *trial)
{
    return trial->operation == ALLTOALLV || trial->operation == ALLTOALLV_IN_PLACE ||
           trial->operation == ALLGATHERV;
}

/* Uneven blocks are whole, partial and empty in turn. */
static size_t bytes_between(const struct trial *trial, int from, int to)
{
    const int turn = trial->operation == ALLTOALLV    ? 2 * from + to
                     : trial->operation == ALLGATHERV ? from
                                                      : from + to;
    const size_t sizes[] = {trial->bytes, trial->bytes / 3 + 1, 0};
    return is_varied(trial) ? sizes[(turn + trial->root) % LENGTH(sizes)] : trial->bytes;
}

/* Uneven blocks lie backwards, with gaps. Returns the buffer's size. */
static size_t lay_out(const struct trial *trial, const size_t *bytes, size_t *offsets, int blocks)
{
    size_t end = 0;
    for (int i = 0; i < blocks; i++) {
        const int block = is_varied(trial) ? blocks - 1 - i : i;
        offsets[block] = end;
        end += bytes[block] + (is_varied(trial) ? GAP : 0);
    }
    return end;
}

static void make_group(struct trial *trial)
{
    int members[MAX_RANKS], count = 0;
    const int absent = world_size > 2 ? (trial->root + 1) % world_size : -1;
    for (int rank = world_size - 1; rank >= 0; rank--)
        if (rank != absent)
            members[count++] = rank;
    if (world_rank != absent)
        COLL(coll_group_create(members, count, trial->comm, &trial->group));
}

void trial_open(struct trial *trial, coll_comm *comm, enum operation operation, size_t bytes,
                enum kind send, enum kind receive)
{
    static int trials;
    *trial = (struct trial){operation, bytes, .root = trials % world_size, .comm = comm};
    trial->serial = 16 * trials++;
    test_context("trial %d: operation %d of %zu bytes, kinds %d and %d", trials, operation, bytes,
                 send, receive);
    for (int rank = 0; rank < world_size; rank++) {
        trial->send_bytes[rank] = bytes_between(trial, world_rank, rank);
        trial->receive_bytes[rank] = bytes_between(trial, rank, world_rank);
    }
    trial->send = buffer_create(send, lay_out(trial, trial->send_bytes, trial->send_offsets,
                                              is_personal(trial) ? world_size : 1));
    trial->receive =
        buffer_create(receive, lay_out(trial, trial->receive_bytes, trial->receive_offsets,
                                       has_root(trial) ? 1 : world_size));
    trial->input = is_in_place(operation) ? trial->receive.data : trial->send.data;
    if (operation == ALLGATHER_IN_PLACE)
        trial->input = trial->receive.data + trial->receive_offsets[world_rank];
    if (operation == MULTICAST)
        make_group(trial);
    trial_refill(trial);
}

static uint32_t seed_between(const struct trial *trial, int from, int to)
{
    return pattern_seed(trial->serial, from, is_personal(trial) ? to : 0);
}

void trial_refill(struct trial *trial)
{
    unsigned char *received = trial->receive.image;
    unsigned char *sent = is_in_place(trial->operation) ? received : trial->send.image;
    trial->serial++;
    CHECK(received, "the trial is not open");
    memset(received, BLANK, trial->receive.bytes);
    if (trial->operation == ALLGATHER_IN_PLACE)
        sent += trial->receive_offsets[world_rank];
    if (has_root(trial) && world_rank == trial->root)
        sent = received;
    for (int to = 0; to < (is_personal(trial) ? world_size : 1); to++)
        pattern_fill(sent + trial->send_offsets[to], trial->send_bytes[to],
                     seed_between(trial, world_rank, to));
    buffer_upload(&trial->send);
    buffer_upload(&trial->receive);
    for (int i = 0; trial_takes_part(trial) && i < (has_root(trial) ? 1 : world_size); i++)
        pattern_fill(received + trial->receive_offsets[i], trial->receive_bytes[i],
                     seed_between(trial, has_root(trial) ? trial->root : i, world_rank));
}

void trial_check(const struct trial *trial)
{
    buffer_check(&trial->receive);
    buffer_check(&trial->send);
}

void trial_close(struct trial *trial)
{
    buffer_free(&trial->send);
    buffer_free(&trial->receive);
    coll_group_free(trial->group);
}

bool trial_takes_part(const struct trial *trial)
{
    return trial->operation != MULTICAST || trial->group;
}

/* The forms of a call differ in their names' ends, and in what follows the common arguments. */
#define CALL(t, ending, last)                                                                      \
    switch ((t)->operation) {                                                                      \
    case BCAST:                                                                                    \
        return coll_bcast##ending((t)->receive.data, (t)->bytes, (t)->root, last((t)->comm));      \
    case ALLTOALL:                                                                                 \
    case ALLTOALL_IN_PLACE:                                                                        \
        return coll_alltoall##ending((t)->input, (t)->receive.data, (t)->bytes, last((t)->comm));  \
    case ALLTOALLV:                                                                                \
        return coll_alltoallv##ending((t)->input, (t)->send_bytes, (t)->send_offsets,              \
                                      (t)->receive.data, (t)->receive_bytes, (t)->receive_offsets, \
                                      last((t)->comm));                                            \
    case ALLTOALLV_IN_PLACE:                                                                       \
        return coll_alltoallv##ending((t)->input, NULL, NULL, (t)->receive.data,                   \
                                      (t)->receive_bytes, (t)->receive_offsets, last((t)->comm));  \
    case ALLGATHER:                                                                                \
    case ALLGATHER_IN_PLACE:                                                                       \
        return coll_allgather##ending((t)->input, (t)->receive.data, (t)->bytes, last((t)->comm)); \
    case ALLGATHERV:                                                                               \
        return coll_allgatherv##ending((t)->input, (t)->receive.data, (t)->receive_bytes,          \
                                       (t)->receive_offsets, last((t)->comm));                     \
    default:                                                                                       \
        return (t)->group ? coll_multicast_group##ending((t)->receive.data, (t)->bytes, (t)->root, \
                                                         0, last((t)->group))                      \
                          : COLL_OK;                                                               \
    }

#define ALONE(argument) argument
#define AND_EXTRA(argument) argument, extra

coll_status trial_run(const struct trial *trial)
{
    CALL(trial, , ALONE);
}

coll_status trial_enqueue(const struct trial *trial, CUstream stream)
{
    void *extra = stream;
    CALL(trial, _on_stream, AND_EXTRA);
}

static coll_status make_request(const struct trial *trial, coll_request **extra)
{
    CALL(trial, _init, AND_EXTRA);
}

coll_request *trial_request(const struct trial *trial)
{
    coll_request *request = NULL;
    COLL(make_request(trial, &request));
    return request;
}

void check_path(const struct trial *trial, const char *path)
{
    const char *taken = coll_comm_last_gpu_path(trial->comm);
    if (path && trial_takes_part(trial))
        CHECK(strcmp(taken, path) == 0, "the path is '%s' instead of '%s'", taken, path);
}

void try_blocking(coll_comm *comm, enum operation operation, size_t bytes, enum kind send,
                  enum kind receive, const char *path)
{
    struct trial trial;
    trial_open(&trial, comm, operation, bytes, send, receive);
    COLL(trial_run(&trial));
    trial_check(&trial);
    check_path(&trial, path);
    trial_close(&trial);
}

void try_request(coll_comm *comm, enum operation operation, size_t bytes, enum kind send,
                 enum kind receive, const char *path)
{
    struct trial trial;
    trial_open(&trial, comm, operation, bytes, send, receive);
    coll_request *request = trial_request(&trial);
    for (int run = 0; request && run < 2; run++) {
        if (run)
            trial_refill(&trial);
        COLL(coll_start(request));
        COLL(coll_wait(request));
        trial_check(&trial);
        check_path(&trial, path);
    }
    coll_request_free(request);
    trial_close(&trial);
}
