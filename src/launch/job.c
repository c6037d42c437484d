#include "launch/job.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/launcher_environment.h"
#include "launch/client.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct {
    const struct launcher_client *client; /* NULL in a job of one */
    int rank, size;
    pid_t process;
    unsigned exchanges;
} job;

/* A launcher ends the job if a rank leaves without a word, and so frees those that wait for it. */
static void take_leave(int exit_status, void *unused)
{
    (void)unused;
    if (exit_status == EXIT_SUCCESS && job.process == getpid())
        job.client->close();
}

static coll_status connect_to_launcher(void)
{
    job.client = getenv("PMIX_RANK") ? &pmix_client : getenv("PMI_FD") ? &pmi_client : NULL;
    job.size = 1;
    if (!job.client && launcher_size() != 1)
        return FAIL(COLL_ERR_LAUNCHER, "the launcher offers neither PMI_FD nor PMIx; give srun "
                                       "--mpi=pmi2 or --mpi=pmix");
    const coll_status status = job.client ? job.client->open(&job.rank, &job.size) : COLL_OK;
    if (status == COLL_OK && job.client)
        on_exit(take_leave, NULL);
    job.process = status == COLL_OK ? getpid() : 0;
    return status;
}

coll_status launched_job_open(int *rank, int *size)
{
    if (job.process && job.process != getpid())
        return FAIL(COLL_ERR_UNSUPPORTED, "a child of fork is no rank of the launcher's");
    const coll_status status = job.process ? COLL_OK : connect_to_launcher();
    *rank = job.rank;
    *size = job.size;
    return status;
}

struct key {
    char text[48];
};

static struct key key_of(size_t first_byte)
{
    struct key key;
    snprintf(key.text, sizeof key.text, "coll-%u-%zu", job.exchanges, first_byte);
    return key;
}

static size_t piece_at(size_t first_byte, size_t bytes)
{
    return (size_t)min64((int64_t)(bytes - first_byte), LONGEST_VALUE);
}

int launched_job_allgather(void *unused, const void *mine, void *all, size_t bytes)
{
    coll_status status = COLL_OK;
    memcpy((char *)all + job.rank * bytes, mine, bytes);
    job.exchanges++;
    for (size_t at = 0; job.size > 1 && at < bytes && status == COLL_OK; at += LONGEST_VALUE)
        status = job.client->put(key_of(at).text, (const char *)mine + at, piece_at(at, bytes));
    if (status == COLL_OK)
        status = launched_job_barrier(unused);
    for (int rank = 0; rank < job.size; rank++)
        for (size_t at = 0; rank != job.rank && at < bytes && status == COLL_OK;
             at += LONGEST_VALUE)
            status = job.client->get(rank, key_of(at).text, (char *)all + rank * bytes + at,
                                     piece_at(at, bytes));
    return status;
}

int launched_job_barrier(void *unused)
{
    (void)unused;
    return job.size > 1 ? (int)job.client->fence() : COLL_OK;
}
