/* Unless the group is reused, each call draws a new one: coll remembers its latest list of ranks,
 * which would hide what a one-off call costs. */
#include "operations.h"
#include "plain_nccl.h"
#include "random.h"

#include <stdio.h>
#include <stdlib.h>

enum { TAG = 0 };

enum { BLOCKING, NONBLOCKING, PERSISTENT, SEND };
static const char *const forms[] = {"blocking", "nonblocking", "persistent", "send", NULL};
enum { BCAST, ISEND, COLL_BCAST };
static const char *const rivals[] = {"bcast", "isend", "coll-bcast", NULL};

struct state {
    int *members; /* ascending */
    int count, root_place;
    MPI_Group world;
    /* On the members of a reused group. */
    coll_group *group;
    MPI_Comm communicator;
    coll_comm *comm;
    coll_request **persistent; /* by the root's place: the multicasts, and then the broadcasts */
};

static void draw_group(struct workload *work, int root, int64_t number)
{
    struct state *state = work->state;
    struct random random = random_stream(work->shape.seed, number);
    int place = state->count - 1;
    draw_other_ranks(&random, work->ranks, root, place, state->members);
    for (; place > 0 && state->members[place - 1] > root; place--)
        state->members[place] = state->members[place - 1];
    state->members[place] = root;
    state->root_place = place;
    work->sits_out = true;
    for (place = 0; place < state->count; place++)
        work->sits_out &= state->members[place] != work->rank;
}

static MPI_Comm make_communicator(const struct state *state)
{
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm communicator = MPI_COMM_NULL;
    PMPI_Group_incl(state->world, state->count, state->members, &group);
    PMPI_Comm_create_group(MPI_COMM_WORLD, group, TAG, &communicator);
    PMPI_Group_free(&group);
    return communicator;
}

static void open_state(struct workload *work)
{
    struct state *state = work->state = allocate_zeroed(1, sizeof *state);
    state->count = (int)work->shape.group_size;
    state->members = allocate_zeroed(state->count, sizeof *state->members);
    PMPI_Comm_group(MPI_COMM_WORLD, &state->world);
    draw_group(work, 0, 0);
    if (!work->shape.reuse_group &&
        (work->shape.form == PERSISTENT || work->shape.rival == COLL_BCAST))
        end_job("--call persistent and --rival coll-bcast", "they need --reuse-group");
    if (work->shape.reuse_group && !work->sits_out) {
        require_ok(coll_group_create(state->members, state->count, work->comm, &state->group),
                   "making the group");
        state->communicator = make_communicator(state);
    }
    if (state->group && work->shape.rival == COLL_BCAST)
        require_ok(coll_comm_create(state->communicator, &state->comm), "set-up");
    state->persistent = allocate_zeroed(2 * (size_t)state->count, sizeof(coll_request *));
}

static void free_requests(const struct workload *work)
{
    const struct state *state = work->state;
    for (int i = 0; i < 2 * state->count; i++) {
        coll_request_free(state->persistent[i]);
        state->persistent[i] = NULL;
    }
}

static void close_state(struct workload *work)
{
    struct state *state = work->state;
    free_requests(work);
    free(state->persistent);
    coll_comm_free(state->comm);
    if (state->group)
        PMPI_Comm_free(&state->communicator);
    coll_group_free(state->group);
    PMPI_Group_free(&state->world);
    free(state->members);
    free(state);
}

static void print_shape(const struct workload *work)
{
    printf("# Group: %d of the ranks, %s, seed: %d\n", (int)work->shape.group_size,
           work->shape.reuse_group ? "reused" : "drawn for each call", (int)work->shape.seed);
}

static void cast_roles(struct workload *work, int64_t number, int64_t root_moves)
{
    struct state *state = work->state;
    if (work->shape.reuse_group)
        state->root_place = (int)(root_moves % state->count);
    else
        draw_group(work, (int)(root_moves % work->ranks), number);
    work->root = state->members[state->root_place];
}

static struct footprint footprint(const struct workload *work, int64_t bytes)
{
    return bcast_operation.footprint(work, bytes);
}

static void write_input(const struct workload *work)
{
    bcast_operation.write_input(work);
}

/* The request has been started if it is to serve once. */
static coll_status run_request(const struct workload *work, coll_status made,
                               coll_request **request)
{
    coll_status status =
        made == COLL_OK && work->shape.form == PERSISTENT ? coll_start(*request) : made;
    if (status == COLL_OK)
        status = coll_wait(*request);
    if (work->shape.form == NONBLOCKING) {
        coll_request_free(*request);
        *request = NULL;
    }
    return status;
}

static coll_status call_coll(const struct workload *work)
{
    const struct state *state = work->state;
    void *data = work->receive;
    const size_t bytes = work->bytes;
    const int form = work->shape.form, root = work->root;
    if (form == SEND)
        return work->rank == root
                   ? coll_multicast_send(data, bytes, state->members, state->count, TAG, work->comm)
                   : coll_multicast_receive(data, bytes, root, TAG, work->comm, NULL);
    if (form == BLOCKING)
        return state->group ? coll_multicast_group(data, bytes, root, TAG, state->group)
                            : coll_multicast(data, bytes, root, state->members, state->count, TAG,
                                             work->comm);
    coll_request **request = &state->persistent[state->root_place];
    coll_status made = COLL_OK;
    if (!state->group)
        made = coll_imulticast(data, bytes, root, state->members, state->count, TAG, work->comm,
                               request);
    else if (!*request)
        made = (form == PERSISTENT ? coll_multicast_group_init : coll_imulticast_group)(
            data, bytes, root, TAG, state->group, request);
    return run_request(work, made, request);
}

static coll_status call_coll_bcast(const struct workload *work)
{
    const struct state *state = work->state;
    const int form = work->shape.form;
    if (form == BLOCKING || form == SEND)
        return coll_bcast(work->receive, work->bytes, state->root_place, state->comm);
    coll_request **request = &state->persistent[state->count + state->root_place];
    const coll_status made =
        *request ? COLL_OK
                 : (form == PERSISTENT ? coll_bcast_init : coll_ibcast)(
                       work->receive, work->bytes, state->root_place, state->comm, request);
    return run_request(work, made, request);
}

static void send_to_each(const struct workload *work)
{
    const struct state *state = work->state;
    int count = 0;
    if (work->rank != work->root)
        PMPI_Recv(work->receive, work->mpi_count, work->mpi_type, work->root, TAG, MPI_COMM_WORLD,
                  MPI_STATUS_IGNORE);
    for (int place = 0; work->rank == work->root && place < state->count; place++)
        if (place != state->root_place)
            PMPI_Isend(work->receive, work->mpi_count, work->mpi_type, state->members[place], TAG,
                       MPI_COMM_WORLD, &work->requests[count++]);
    while (count > 0)
        PMPI_Wait(&work->requests[--count], MPI_STATUS_IGNORE);
}

static void call_mpi(const struct workload *work)
{
    const struct state *state = work->state;
    if (work->shape.rival == ISEND)
        send_to_each(work);
    if (work->shape.rival == COLL_BCAST)
        require_ok(call_coll_bcast(work), "the broadcast");
    if (work->shape.rival != BCAST)
        return;
    MPI_Comm communicator = state->group ? state->communicator : make_communicator(state);
    PMPI_Bcast(work->receive, work->mpi_count, work->mpi_type, state->root_place, communicator);
    if (!state->group)
        PMPI_Comm_free(&communicator);
}

static void start_nccl(const struct workload *work)
{
    const struct state *state = work->state;
    work->nccl->begin_group();
    if (work->rank != work->root)
        work->nccl->receive(work->receive, work->bytes, work->root);
    for (int place = 0; work->rank == work->root && place < state->count; place++)
        if (place != state->root_place)
            work->nccl->send(work->receive, work->bytes, state->members[place]);
    work->nccl->end_group();
}

static const char *mpi_calls(const struct workload *work)
{
    if (work->shape.rival != BCAST)
        return work->shape.rival == ISEND ? "MPI_Isend + MPI_Recv" : "coll's own broadcast";
    return work->shape.reuse_group ? "MPI_Bcast on a reused communicator"
                                   : "MPI_Comm_create_group + MPI_Bcast + MPI_Comm_free";
}

static bool result_is_right(const struct workload *work)
{
    return bcast_operation.result_is_right(work);
}

const struct operation multicast_operation = {
    .name = "multicast",
    .title = "Multicast",
    .size_meaning = "the whole message",
    .op = COLL_OP_MULTICAST,
    .has_root = true,
    .features = TAKES_GROUP | TAKES_SEED,
    .footprint = footprint,
    .write_input = write_input,
    .call_coll = call_coll,
    .call_mpi = call_mpi,
    .mpi_calls = mpi_calls,
    .start_nccl = start_nccl,
    .result_is_right = result_is_right,
    .open = open_state,
    .close = close_state,
    .print_shape = print_shape,
    .cast_roles = cast_roles,
    .lay_out = free_requests,
    .forms = forms,
    .rivals = rivals,
};
