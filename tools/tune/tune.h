/* Measures a machine. Every function here is collective over the world. */
#ifndef COLL_TUNE_TUNE_H
#define COLL_TUNE_TUNE_H

#include "comm/comm.h"

#define TUNE_BUFFER_BYTES (32 * MIB)

/* Updates *profile, which all ranks pass alike, and describes the job that it was measured on. Sets
 * a bit of *failed_fits for each field that keeps its value, by the field's index. */
coll_status tune_machine(coll_profile *profile, struct comm_shape *shape, uint64_t *failed_fits);

struct tuner {
    coll_comm *comm;
    const struct node_map *map;
    coll_profile *profile;
    struct machine shared; /* the profile's, as all ranks last had it */
    uint64_t failed_fits;
    unsigned char *send, *receive;
    double deadline; /* rank 0's MPI_Wtime, after which optional work is left out */
};

/* Each leaves the same values in every rank's profile. */
void measure_network(struct tuner *tuner);
void measure_node(struct tuner *tuner);
void measure_copies(struct tuner *tuner);
void measure_shared_memory(struct tuner *tuner);
void measure_window(struct tuner *tuner);
void find_exceptions(struct tuner *tuner);

/* Two ranks, as far apart as possible, of the fullest node. */
void pair_within_node(const struct tuner *tuner, int *first, int *second);
/* Waits without using a core, and then takes the machine that rank `source` measured. */
void share_machine(struct tuner *tuner, int source);
/* Makes the communicator choose by the profile as it now stands. */
void adopt_profile(struct tuner *tuner);
bool out_of_time(const struct tuner *tuner);

#endif
