#include "net/channel.h"

#include "base/cpu.h"
#include "net/progress.h"
#include "observe/trace.h"

#include <sched.h>

/* A poll takes some 30 ns. Even an uncrowded wait yields in the end, because a communicator cannot
 * see the ranks outside it, or other jobs, that compete for its cores. */
enum { POLLS_PER_PROGRESS = 64, POLLS_BEFORE_YIELD = 1024 };
/* An MPI that is short of cores yields when probed, and this rank would sit out a second turn. */
enum { YIELDS_PER_PROGRESS = 8 };
/* A poll of a network can take a hundred times as long. */
enum { NETWORK_POLLS_PER_YIELD = 16 };

/* MPICH makes no progress for a probe that matches, or for one on MPI_COMM_SELF. */
void channel_drive_mpi(const struct channel *channel)
{
    int found = 0;
    if (channel_has_mpi(channel))
        PMPI_Iprobe(MPI_ANY_SOURCE, TAG_NEVER_SENT, channel->mpi, &found, MPI_STATUS_IGNORE);
}

void channel_idle(const struct channel *channel, unsigned polls)
{
    if (trace_is_on())
        trace_idle();
    if (watchdog_is_on())
        watchdog_poll(polls, channel->rank, coll_op_name(channel->latest_op));
    if (tasks_are_pending())
        progress_poll();
    if (COLL_SIMULATED)
        return;
    const bool yielding = channel->crowded || polls >= POLLS_BEFORE_YIELD ||
                          (channel->nodes.nodes > 1 && (polls + 1) % NETWORK_POLLS_PER_YIELD == 0);
    if ((polls + 1) % (yielding ? YIELDS_PER_PROGRESS : POLLS_PER_PROGRESS) == 0)
        channel_drive_mpi(channel);
    if (yielding)
        sched_yield();
    else
        cpu_relax();
}
