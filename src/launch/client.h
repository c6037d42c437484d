/* A process's connection to whatever launched it: a store of keys and values, and a barrier. */
#ifndef COLL_LAUNCH_CLIENT_H
#define COLL_LAUNCH_CLIENT_H

#include <coll/status.h>

#include <stdbool.h>
#include <stddef.h>

enum { LONGEST_VALUE = 256 };

struct launcher_client {
    /* Collective for the first of these, which makes all values that were put visible. */
    coll_status (*fence)(void);
    coll_status (*open)(int *rank, int *size);
    coll_status (*put)(const char *key, const void *value, size_t bytes);
    coll_status (*get)(int rank, const char *key, void *value, size_t bytes);
    void (*close)(void);
};

/* Hydra's protocol, which Slurm's pmi2 speaks too; and that of Open MPI and Slurm's pmix. */
extern const struct launcher_client pmi_client, pmix_client;

#endif
