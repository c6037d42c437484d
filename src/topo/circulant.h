/* Round-optimal broadcast schedules on a circulant graph. */
#ifndef COLL_TOPO_CIRCULANT_H
#define COLL_TOPO_CIRCULANT_H

enum { CIRCULANT_MAX_PHASE = 31 };

/* Rounds come in phases of `length` = ceil(log2(size)). In round k of a phase each vertex sends to
 * the one skip[k] ahead. The root, vertex 0, sends `length` new blocks in each phase. */
struct circulant {
    int size, length;
    int skip[CIRCULANT_MAX_PHASE + 1];
};

void circulant_init(struct circulant *graph, int size);

/* The block that `vertex`, which is not the root, receives in each round of a phase, counted from
 * the phase's first block. All but one are negative: blocks of the phase before. O(log size). */
void circulant_receives(const struct circulant *graph, int vertex, int block[CIRCULANT_MAX_PHASE]);

#endif
