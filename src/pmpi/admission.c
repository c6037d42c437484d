/* A set-up costs as much as one call, so a communicator's first call goes to the MPI if the ranks
 * know that none of them wants it otherwise. They know that once all of the job's have set one up
 * together: that is a blocking collective, and so comes before or after another call for all alike,
 * unless threads make calls at once. */
#include "pmpi/admission.h"

#include "base/disable.h"
#include "comm/create.h"
#include "gpu/unknown_devices.h"
#include "net/watchdog.h"
#include "observe/observation.h"
#include "pmpi/mpi_versions.h"
#include "pmpi/request_table.h"
#include "pmpi/wrappers.h"
#include "process/settings.h"

static atomic_bool defers_set_up, has_had_session;
static atomic_int open_sessions;

void admission_open_session(void)
{
    has_had_session = true;
    context_note_session();
    if (open_sessions++ == 0 && !has_world()) {
        comm_state_forget_all();
        datatype_forget_key();
        request_table_forget();
    }
}

void admission_close_session(void)
{
    open_sessions--;
}

/* MPICH's MPIX_Threadcomm has a rank for each thread, and one handle for all those of a process. */
static bool has_threads_as_ranks(MPI_Comm handle, int size)
{
    int processes = size, version = 0, subversion = 0;
    PMPI_Get_version(&version, &subversion);
    if (!COLL_MPI_IS_OPEN_MPI && version * 10 + subversion >= 41) {
        MPI_Group group = MPI_GROUP_NULL;
        PMPI_Comm_group(handle, &group);
        PMPI_Group_size(group, &processes);
        PMPI_Group_free(&group);
    }
    return processes != size;
}

int admission_examine(MPI_Comm handle, struct comm_facts *facts)
{
    int is_inter = 0;
    const int error = PMPI_Comm_test_inter(handle, &is_inter);
    if (error != MPI_SUCCESS)
        return error;
    *facts = (struct comm_facts){.bypassed = is_inter,
                                 .reason = is_inter ? REASON_INTERCOMMUNICATOR : REASON_NOT_SET_UP};
    PMPI_Comm_size(handle, &facts->size);
    PMPI_Comm_rank(handle, &facts->rank);
    start_observing_mpi(handle);
    if (!has_threads_as_ranks(handle, facts->size))
        return MPI_SUCCESS;
    observation_note_reason(REASON_UNSERVED);
    return PASS_THROUGH;
}

/* Returns how many processes the job has, or 0 if some of the communicator's are not among them. */
static int size_of_job(MPI_Comm handle, MPI_Group job)
{
    MPI_Group group = MPI_GROUP_NULL;
    int size = 0, job_size = 0, ranks[64], found[COUNT_OF(ranks)];
    PMPI_Comm_group(handle, &group);
    PMPI_Group_size(group, &size);
    PMPI_Group_size(job, &job_size);
    for (int first = 0; first < size && job_size && handle != MPI_COMM_WORLD;
         first += COUNT_OF(ranks)) {
        const int count = min_int(size - first, COUNT_OF(ranks));
        for (int i = 0; i < count; i++)
            ranks[i] = first + i;
        PMPI_Group_translate_ranks(group, count, ranks, job, found);
        for (int i = 0; i < count; i++)
            job_size = found[i] == MPI_UNDEFINED ? 0 : job_size;
    }
    PMPI_Group_free(&group);
    PMPI_Group_free(&job);
    return job_size;
}

/* A process of another job may lack the preload, so no hidden message may go to it. And where ranks
 * may fail, only the MPI can tell which have. Every member comes to the same answer by itself. */
static int size_of_job_if_served(MPI_Comm handle)
{
    MPI_Group job = MPI_GROUP_NULL;
#ifdef OPEN_MPI
    /* MPI_FT came in release 5, as sessions did. */
    enum { FAULT_TOLERANCE_KEY = MPI_WIN_MODEL + 1 };
    int *tolerates_faults = NULL, found = 0;
    if (PMPI_Session_init && has_world())
        PMPI_Comm_get_attr(MPI_COMM_WORLD, FAULT_TOLERANCE_KEY, &tolerates_faults, &found);
    if (found && *tolerates_faults)
        return 0;
#endif
    if (has_world())
        return PMPI_Comm_group(MPI_COMM_WORLD, &job) == MPI_SUCCESS ? size_of_job(handle, job) : 0;
    int size = 0;
#if !COLL_SIMULATED
    MPI_Session session = 0;
    if (!PMPI_Session_init ||
        PMPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session) != MPI_SUCCESS)
        return 0;
    if (PMPI_Group_from_session_pset(session, "mpi://WORLD", &job) == MPI_SUCCESS)
        size = size_of_job(handle, job);
    PMPI_Session_finalize(&session);
#endif
    return size;
}

static bool may_get_unknown_memory(void)
{
    return !local_settings()->has_no_unknown_devices && has_unknown_devices();
}

/* COLL_DISABLE goes to all ranks because launchers often pass a variable to some nodes only. A rank
 * that simply stood aside would leave the others waiting for it. */
static unsigned own_word(void)
{
    static const unsigned words[] = {[DISABLE_OFF] = SAYS_ENABLED,
                                     [DISABLE_ON] = SAYS_DISABLED,
                                     [DISABLE_UNREADABLE] = SAYS_UNREADABLE};
    int threads = MPI_THREAD_MULTIPLE;
    if (!has_had_session && !defers_set_up && has_world())
        PMPI_Query_thread(&threads);
    const bool is_eager = threads == MPI_THREAD_MULTIPLE || local_settings()->forces_algorithm ||
                          local_settings()->reproducible;
    return (may_get_unknown_memory() ? SAYS_UNKNOWN_DEVICE : 0) | words[local_settings()->disable] |
           (is_eager ? SAYS_EAGER : 0) | (wraps_all_waits() ? 0 : SAYS_FOREIGN_WAITS);
}

static int bypass(struct comm_facts *facts, enum reason reason)
{
    facts->bypassed = true;
    observation_note_reason(facts->reason = reason);
    return PASS_THROUGH;
}

static int set_up(MPI_Comm handle, struct comm_facts *facts)
{
    const int64_t start = start_observing_mpi(handle);
    const int job_size = facts->size > 1 ? size_of_job_if_served(handle) : -1;
    if (job_size == 0)
        return bypass(facts, REASON_UNSERVED);
    coll_comm *comm = NULL;
    unsigned said = own_word();
    coll_status status = comm_allocate(facts->rank, facts->size, &comm);
    if (status == COLL_OK) {
        comm_use_mpi(comm, handle, false);
        watchdog_begin_first_wait(facts->rank);
        status = comm_join(comm, &said);
        watchdog_end_first_wait();
    }
    if (said & SAYS_UNREADABLE)
        warn_once(facts->rank == 0, "COLL_DISABLE: the value is not 1 or 0; it is ignored");
    if ((said & SAYS_DISABLED) && (said & SAYS_ENABLED))
        warn_once(facts->rank == 0, "COLL_DISABLE is set on some ranks only; every communicator "
                                    "that has one of them is left to the MPI");
    if (status == COLL_OK && facts->size == job_size && !(said & SAYS_EAGER))
        defers_set_up = true;
    if (status == COLL_OK && !(said & SAYS_TO_STAND_ASIDE)) {
        facts->has_foreign_waits = said & SAYS_FOREIGN_WAITS;
        comm_finish(facts->comm = comm, start);
        return MPI_SUCCESS;
    }
    coll_comm_free(comm);
    /* A rank may have run out of memory alone, and then must not go on as if all had. */
    bypass(facts, status != COLL_OK      ? REASON_SET_UP_FAILED
                  : said & SAYS_DISABLED ? REASON_DISABLED
                                         : REASON_UNKNOWN_DEVICE);
    return status == COLL_ERR_MEMORY ? raise_status(handle, status) : PASS_THROUGH;
}

int admission_count_call(MPI_Comm handle, struct comm_facts *facts, bool may_defer)
{
    const struct local_settings *settings = local_settings();
    if (facts->size == 1 && !settings->forces_algorithm && settings->disable != DISABLE_ON)
        return bypass(facts, may_get_unknown_memory() ? REASON_UNKNOWN_DEVICE : REASON_ONE_RANK);
    if (!may_defer || facts->has_had_call || !defers_set_up || handle == MPI_COMM_WORLD)
        return set_up(handle, facts);
    facts->has_had_call = true;
    observation_note_reason(REASON_NOT_SET_UP);
    return PASS_THROUGH;
}
