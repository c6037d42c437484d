/* A graph is the work of one stream, in order. Each launch submits a copy of it. */
#ifndef COLL_TESTS_GPU_GRAPH_H
#define COLL_TESTS_GPU_GRAPH_H

#include "cuda/scheduler.h"

void graph_add(CUgraph graph, struct work *work);
/* For work that runs once, when the graph is gone: memory keeps its address in every launch. */
void graph_add_cleanup(CUgraph graph, struct work *work);

#endif
