/* A JSON file that a job's ranks write without a word to each other, so that none waits for a rank
 * that has died, or writes no file, or shares no communicator with it.
 *
 * It is an object whose last member is an array. Each rank empties it at its first call, and at its
 * exit adds to the array under a file lock. MPI_Finalize lies between the two on all ranks. */
#ifndef COLL_OBSERVE_JOINT_FILE_H
#define COLL_OBSERVE_JOINT_FILE_H

#include <coll/status.h>

#include <limits.h>
#include <stdio.h>

/* Makes the file empty, and finds a path that will still lead to it after a chdir. */
coll_status joint_file_clear(const char *path, char absolute[PATH_MAX]);

struct contribution {
    /* One line that ends by opening the array. Only the first rank's is written. */
    const char *head;
    /* Writes at least one element, with commas between. It gets the head that the file has. */
    void (*write)(FILE *file, const char *head, const void *context);
    const void *context;
};

/* Gives up if another holds the lock for `patience_ms` without adding anything. A failure leaves
 * the file as it was. */
coll_status joint_file_add(const char *path, struct contribution contribution, int patience_ms);

#endif
