/* What a launcher tells a process by its environment, for code that cannot ask an MPI. */
#ifndef COLL_BASE_LAUNCHER_ENVIRONMENT_H
#define COLL_BASE_LAUNCHER_ENVIRONMENT_H

#include <stdbool.h>
#include <stdlib.h>

/* `coll run` sets it to the program's process id. */
#define RUN_MARKER "_COLL_RUN"

/* The number in the first of these variables that is set. */
static inline int first_number_in(const char *const *names, int otherwise)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value)
            return (int)strtol(value, NULL, 10);
    }
    return otherwise;
}

static inline int launcher_rank_or(int otherwise)
{
    static const char *const names[] = {"PMIX_RANK", "PMI_RANK", "PMI_ID", "OMPI_COMM_WORLD_RANK",
                                        NULL};
    return first_number_in(names, otherwise);
}

static inline bool has_launcher(void)
{
    return launcher_rank_or(-1) >= 0;
}

static inline int launcher_rank(void)
{
    return launcher_rank_or(0);
}

/* 0 if the launcher does not say. */
static inline int launcher_size(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS",
                                        NULL};
    return first_number_in(names, !has_launcher());
}

/* That of the MPI whose launcher it is, or NULL if that is not known. */
static inline const char *launcher_abi(void)
{
    return getenv("OMPI_COMM_WORLD_SIZE") ? "openmpi" : getenv("MPI_LOCALNRANKS") ? "mpich" : NULL;
}

#endif
