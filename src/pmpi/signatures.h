/* Every function that coll replaces. A collective's forms, with their C, large-count, Fortran and
 * preloaded entries, all come from its line here. It needs no mpi.h.
 *
 * A parameter is P(its kind, its name, its member of struct mpi_call). */
#ifndef COLL_PMPI_SIGNATURES_H
#define COLL_PMPI_SIGNATURES_H

/* clang-format off */
#define SEND(P) \
    P(INPUT, sendbuf, send.buffer) P(COUNT, sendcount, send.count) P(TYPE, sendtype, send.type)
#define RECEIVE(P) \
    P(OUTPUT, recvbuf, receive.buffer) P(COUNT, recvcount, receive.count) \
    P(TYPE, recvtype, receive.type)
#define SEND_PLACES(P) \
    P(INPUT, sendbuf, send.buffer) P(COUNTS, sendcounts, send.counts) \
    P(PLACES, sdispls, send.places)
#define RECEIVE_PLACES(P) \
    P(OUTPUT, recvbuf, receive.buffer) P(COUNTS, recvcounts, receive.counts) \
    P(PLACES, rdispls, receive.places)
#define SEND_V(P) SEND_PLACES(P) P(TYPE, sendtype, send.type)
#define RECEIVE_V(P) RECEIVE_PLACES(P) P(TYPE, recvtype, receive.type)
#define OPERANDS(P, counts) \
    P(INPUT, sendbuf, send.buffer) P(OUTPUT, recvbuf, receive.buffer) counts \
    P(TYPE, datatype, receive.type) P(OP, op, reduction)
#define ROOT(P) P(RANK, root, root)

#define NO_BUFFER(P)
#define EQUAL_SUMS(P) OPERANDS(P, P(COUNT, count, receive.count))
#define ROOTED_SUMS(P) EQUAL_SUMS(P) ROOT(P)
#define VARIED_SUMS(P) OPERANDS(P, P(COUNTS, recvcounts, receive.counts))
#define ONE_BUFFER(P) RECEIVE(P) ROOT(P)
#define EQUAL_BLOCKS(P) SEND(P) RECEIVE(P)
#define VARIED_OUTPUT(P) SEND(P) RECEIVE_V(P)
#define VARIED_BLOCKS(P) SEND_V(P) RECEIVE_V(P)
#define TYPED_BLOCKS(P) \
    SEND_PLACES(P) P(SEND_TYPES, sendtypes, send.types) \
    RECEIVE_PLACES(P) P(RECEIVE_TYPES, recvtypes, receive.types)
/* Their places are MPI_Aints even where the counts are ints. */
#define TYPED_NEIGHBOR_BLOCKS(P) \
    P(INPUT, sendbuf, send.buffer) P(COUNTS, sendcounts, send.counts) \
    P(ADDRESSES, sdispls, send.places) P(SEND_TYPES, sendtypes, send.types) \
    P(OUTPUT, recvbuf, receive.buffer) P(COUNTS, recvcounts, receive.counts) \
    P(ADDRESSES, rdispls, receive.places) P(RECEIVE_TYPES, recvtypes, receive.types)
#define ROOTED_BLOCKS(P) EQUAL_BLOCKS(P) ROOT(P)
#define ROOTED_OUTPUT(P) VARIED_OUTPUT(P) ROOT(P)
#define ROOTED_INPUT(P) SEND_V(P) RECEIVE(P) ROOT(P)

/* What follows those in each form. */
#define BLOCKING_TAIL(P) P(COMM, comm, comm)
#define IMMEDIATE_TAIL(P) BLOCKING_TAIL(P) P(REQUEST, request, request)
#define PERSISTENT_TAIL(P) BLOCKING_TAIL(P) P(INFO, info, info) P(REQUEST, request, request)

/* X(F, its name in C, in lower case, in capitals, its operation, its parameters) */
#define WITH_BUFFERS(X, F) \
    X(F, Allreduce, allreduce, ALLREDUCE, COLL_OP_ALLREDUCE, EQUAL_SUMS) \
    X(F, Reduce, reduce, REDUCE, COLL_OP_REDUCE, ROOTED_SUMS) \
    X(F, Reduce_scatter, reduce_scatter, REDUCE_SCATTER, COLL_OP_REDUCE_SCATTER, VARIED_SUMS) \
    X(F, Reduce_scatter_block, reduce_scatter_block, REDUCE_SCATTER_BLOCK, \
      COLL_OP_REDUCE_SCATTER, EQUAL_SUMS) \
    X(F, Scan, scan, SCAN, COLL_OP_SCAN, EQUAL_SUMS) \
    X(F, Exscan, exscan, EXSCAN, COLL_OP_EXSCAN, EQUAL_SUMS) \
    X(F, Bcast, bcast, BCAST, COLL_OP_BCAST, ONE_BUFFER) \
    X(F, Alltoall, alltoall, ALLTOALL, COLL_OP_ALLTOALL, EQUAL_BLOCKS) \
    X(F, Alltoallv, alltoallv, ALLTOALLV, COLL_OP_ALLTOALLV, VARIED_BLOCKS) \
    X(F, Alltoallw, alltoallw, ALLTOALLW, COLL_OP_ALLTOALLW, TYPED_BLOCKS) \
    X(F, Allgather, allgather, ALLGATHER, COLL_OP_ALLGATHER, EQUAL_BLOCKS) \
    X(F, Allgatherv, allgatherv, ALLGATHERV, COLL_OP_ALLGATHER, VARIED_OUTPUT) \
    X(F, Gather, gather, GATHER, COLL_OP_GATHER, ROOTED_BLOCKS) \
    X(F, Gatherv, gatherv, GATHERV, COLL_OP_GATHERV, ROOTED_OUTPUT) \
    X(F, Scatter, scatter, SCATTER, COLL_OP_SCATTER, ROOTED_BLOCKS) \
    X(F, Scatterv, scatterv, SCATTERV, COLL_OP_SCATTERV, ROOTED_INPUT) \
    X(F, Neighbor_allgather, neighbor_allgather, NEIGHBOR_ALLGATHER, \
      COLL_OP_NEIGHBOR_ALLGATHER, EQUAL_BLOCKS) \
    X(F, Neighbor_allgatherv, neighbor_allgatherv, NEIGHBOR_ALLGATHERV, \
      COLL_OP_NEIGHBOR_ALLGATHER, VARIED_OUTPUT) \
    X(F, Neighbor_alltoall, neighbor_alltoall, NEIGHBOR_ALLTOALL, \
      COLL_OP_NEIGHBOR_ALLTOALL, EQUAL_BLOCKS) \
    X(F, Neighbor_alltoallv, neighbor_alltoallv, NEIGHBOR_ALLTOALLV, \
      COLL_OP_NEIGHBOR_ALLTOALL, VARIED_BLOCKS) \
    X(F, Neighbor_alltoallw, neighbor_alltoallw, NEIGHBOR_ALLTOALLW, \
      COLL_OP_NEIGHBOR_ALLTOALL, TYPED_NEIGHBOR_BLOCKS)

/* A form is F(the three names, the operation, its parameters, the form). */
#define FORMS(F, Name, name, NAME, op, LIST) \
    F(Name, name, NAME, op, LIST, BLOCKING) \
    F(I##name, i##name, I##NAME, op, LIST, IMMEDIATE) \
    IF_REAL_MPI(F(Name##_init, name##_init, NAME##_INIT, op, LIST, PERSISTENT))

#define COLLECTIVES(F) WITH_BUFFERS(FORMS, F)
/* MPICH's mpi_f08 reaches no C wrapper of these, nor of the two lists that follow. */
#define BARRIERS(F) FORMS(F, Barrier, barrier, BARRIER, COLL_OP_BARRIER, NO_BUFFER)

/* The rest are X(the three names, its number of arguments in C). */
#define UNBUFFERED_FUNCTIONS(X) \
    X(Comm_free, comm_free, COMM_FREE, 1) \
    X(Comm_disconnect, comm_disconnect, COMM_DISCONNECT, 1) \
    IF_REAL_MPI(X(Session_init, session_init, SESSION_INIT, 3) \
                X(Session_finalize, session_finalize, SESSION_FINALIZE, 1))

#define REQUEST_FUNCTIONS(X) \
    X(Wait, wait, WAIT, 2) \
    X(Waitall, waitall, WAITALL, 3) \
    X(Waitany, waitany, WAITANY, 4) \
    X(Waitsome, waitsome, WAITSOME, 5) \
    X(Test, test, TEST, 3) \
    X(Testall, testall, TESTALL, 4) \
    X(Testany, testany, TESTANY, 5) \
    X(Testsome, testsome, TESTSOME, 5) \
    X(Request_get_status, request_get_status, REQUEST_GET_STATUS, 3) \
    X(Request_free, request_free, REQUEST_FREE, 1) \
    X(Start, start, START, 1) \
    X(Startall, startall, STARTALL, 2) \
    IF_REAL_MPI( \
        X(Request_get_status_all, request_get_status_all, REQUEST_GET_STATUS_ALL, 4) \
        X(Request_get_status_any, request_get_status_any, REQUEST_GET_STATUS_ANY, 5) \
        X(Request_get_status_some, request_get_status_some, REQUEST_GET_STATUS_SOME, 5))

#define OTHER_FUNCTIONS(X) \
    X(Alloc_mem, alloc_mem, ALLOC_MEM, 3) \
    X(Free_mem, free_mem, FREE_MEM, 1) \
    IF_OPEN_MPI(X(Comm_idup, comm_idup, COMM_IDUP, 3) \
                X(Comm_idup_with_info, comm_idup_with_info, COMM_IDUP_WITH_INFO, 4))
/* clang-format on */

/* What `use mpi` calls for a TYPE(C_PTR). */
#define FORTRAN_ONLY_FUNCTIONS(X) X(Alloc_mem, alloc_mem_cptr, ALLOC_MEM_CPTR, 3)

/* A list of arguments, from items that each begin with a comma. */
#define WITHOUT_FIRST(first, ...) __VA_ARGS__
#define JOINED(...) WITHOUT_FIRST(__VA_ARGS__)
#define ARGUMENTS(P, LIST, FORM) JOINED(LIST(P) FORM##_TAIL(P))

/* SimGrid's has nothing of MPI 4. */
#if COLL_SIMULATED
#define IF_REAL_MPI(...)
#else
#define IF_REAL_MPI(...) __VA_ARGS__
#endif

#if COLL_MPI_IS_OPEN_MPI
#define IF_OPEN_MPI(...) __VA_ARGS__
#else
#define IF_OPEN_MPI(...)
#endif

#endif
