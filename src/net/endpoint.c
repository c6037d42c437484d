#include "net/endpoint.h"

#include "base/cpu.h"
#include "net/mpi_util.h"
#include "net/progress.h"
#include "observe/clock.h"
#include "shm/messages/messages.h"

#include <sched.h>

/* A poll takes some 30 ns. A yield gives a busy thread on this core a whole time slice, so a rank
 * that has a core of its own yields only once it has waited for many of those. */
enum { POLLS_PER_PROGRESS = 64, POLLS_BEFORE_YIELD = 1 << 20 };
/* An MPI that is short of cores yields when probed, and this rank would sit out a second turn. */
enum { YIELDS_PER_PROGRESS = 8 };

static struct address address_of(const struct endpoint *endpoint, int rank)
{
    return endpoint->addresses ? endpoint->addresses[rank] : (struct address){rank, 0};
}

coll_status endpoint_send(const struct endpoint *endpoint, const void *data, int bytes, int peer,
                          int tag, bool synchronous, MPI_Request *request)
{
    const struct address to = address_of(endpoint, peer);
    return from_mpi((synchronous ? PMPI_Issend : PMPI_Isend)(
        data, bytes, MPI_BYTE, to.rank, to.first_tag + tag, endpoint->private, request));
}

coll_status endpoint_receive(const struct endpoint *endpoint, void *data, int bytes, int peer,
                             int tag, MPI_Request *request)
{
    return from_mpi(PMPI_Irecv(data, bytes, MPI_BYTE, address_of(endpoint, peer).rank,
                               address_of(endpoint, endpoint->rank).first_tag + tag,
                               endpoint->private, request));
}

/* A probe takes nothing from the program. MPICH makes no progress for one that matches, so it asks
 * for what a rank is least likely to have sent itself. */
coll_status endpoint_drive_mpi(const struct endpoint *endpoint)
{
    int error = MPI_SUCCESS;
    for (int tag = LARGEST_TAG, found = endpoint_has_mpi(endpoint); found && !error && tag; tag--)
        error = PMPI_Iprobe(endpoint->rank, tag, endpoint->mpi, &found, MPI_STATUS_IGNORE);
    const coll_status status = from_mpi(error);
    if (status != COLL_OK)
        error_set_detail(DETAIL_REVOKED);
    return status;
}

/* Calls that come far apart each probe. Those in a tight loop share the cost, which is a turn on
 * the core where the MPI yields. */
void endpoint_probe_on_schedule(struct endpoint *endpoint)
{
    enum { PERIOD_NS = 100000, LONGEST_INTERVAL = 127 };
    const int64_t period_ns = endpoint->oversubscribed ? TIME_SLICE_NS : PERIOD_NS;
    const int64_t now = clock_now();
    endpoint->probe_interval = now - endpoint->probed_at < period_ns
                                   ? min_int(2 * endpoint->probe_interval + 1, LONGEST_INTERVAL)
                                   : endpoint->probe_interval / 4;
    endpoint->calls_to_probe = endpoint->probe_interval;
    endpoint->probed_at = now;
    if (!COLL_SIMULATED)
        endpoint_drive_mpi(endpoint);
}

void endpoint_wake_peers(const struct endpoint *endpoint)
{
    if (endpoint->shm)
        doorbell_ring_stalled(endpoint->shm, endpoint->oversubscribed);
}

/* Waits through shared memory do not call MPI, which the program's own messages may need. */
void endpoint_end_test(struct endpoint *endpoint)
{
    if (endpoint->oversubscribed)
        sched_yield();
    endpoint_drive_mpi(endpoint);
    endpoint_wake_peers(endpoint);
}

bool endpoint_pause(const struct endpoint *endpoint, unsigned polls)
{
    if (trace_is_on())
        trace_idle();
    if (watchdog_is_on())
        watchdog_poll(polls, endpoint->rank, coll_op_name(endpoint->latest_op));
    if (COLL_SIMULATED)
        return false;
    const bool yielding = endpoint->oversubscribed || polls >= POLLS_BEFORE_YIELD;
    const bool probing = (polls + 1) % (yielding ? YIELDS_PER_PROGRESS : POLLS_PER_PROGRESS) == 0;
    if (probing)
        endpoint_wake_peers(endpoint);
    if (yielding)
        sched_yield();
    else
        cpu_relax();
    return probing;
}

coll_status endpoint_idle(const struct endpoint *endpoint, unsigned polls)
{
    if (tasks_are_pending())
        progress_poll();
    else if (endpoint->shm)
        shm_advance_messages(endpoint->shm);
    return endpoint_pause(endpoint, polls) ? endpoint_drive_mpi(endpoint) : COLL_OK;
}

bool endpoint_advance_transfer(const struct endpoint *endpoint, struct shm_transfer *transfer)
{
    if (shm_advance(transfer, 0))
        return true;
    watchdog_note(endpoint->mpi, node_member(&endpoint->nodes, endpoint->node, transfer->awaited));
    return false;
}

coll_status endpoint_finish_transfer(const struct endpoint *endpoint, struct shm_transfer *transfer)
{
    coll_status status = COLL_OK;
    if (!shm_advance(transfer, endpoint_spins(endpoint)))
        for (unsigned polls = 0;
             status == COLL_OK && !endpoint_advance_transfer(endpoint, transfer);)
            status = endpoint_idle(endpoint, polls++);
    return status == COLL_OK ? mismatch_status(transfer->mismatch) : status;
}
