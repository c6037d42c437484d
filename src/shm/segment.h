/* Segments of shared memory. They are System V's: one needs no room in /dev/shm and no descriptor,
 * only its owner's user may attach it, and once marked as removed it goes with its last process,
 * however that ends. A page takes memory when it is first touched. */
#ifndef COLL_SHM_SEGMENT_H
#define COLL_SHM_SEGMENT_H

#include <stdbool.h>
#include <stdint.h>

struct segment {
    unsigned char *base;
    int64_t bytes;
    int id;
};

/* These return false, and leave *segment alone, if the system refuses. */
bool segment_create(int64_t bytes, struct segment *segment);
bool segment_attach(int id, struct segment *segment);

#endif
