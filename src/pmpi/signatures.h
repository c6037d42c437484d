/* Every function that coll replaces. The C, large-count, Fortran and preloaded entries of a
 * collective all come from its line here. It needs no mpi.h.
 *
 * A parameter is P(its kind, its name, its member of struct mpi_call). The communicator follows. */
#ifndef COLL_PMPI_SIGNATURES_H
#define COLL_PMPI_SIGNATURES_H

/* clang-format off */
#define SEND(P) \
    P(INPUT, sendbuf, send.buffer) P(COUNT, sendcount, send.count) P(TYPE, sendtype, send.type)
#define RECEIVE(P) \
    P(OUTPUT, recvbuf, receive.buffer) P(COUNT, recvcount, receive.count) \
    P(TYPE, recvtype, receive.type)
#define SEND_V(P) \
    P(INPUT, sendbuf, send.buffer) P(COUNTS, sendcounts, send.counts) \
    P(PLACES, sdispls, send.places) P(TYPE, sendtype, send.type)
#define RECEIVE_V(P) \
    P(OUTPUT, recvbuf, receive.buffer) P(COUNTS, recvcounts, receive.counts) \
    P(PLACES, rdispls, receive.places) P(TYPE, recvtype, receive.type)
#define OPERANDS(P, counts) \
    P(INPUT, sendbuf, send.buffer) P(OUTPUT, recvbuf, receive.buffer) counts \
    P(TYPE, datatype, receive.type) P(OP, op, reduction)
/* clang-format on */

#define NO_BUFFER(P)
#define EQUAL_SUMS(P) OPERANDS(P, P(COUNT, count, receive.count))
#define ROOTED_SUMS(P) EQUAL_SUMS(P) P(RANK, root, root)
#define VARIED_SUMS(P) OPERANDS(P, P(COUNTS, recvcounts, receive.counts))
#define ONE_BUFFER(P) RECEIVE(P) P(RANK, root, root)
#define EQUAL_BLOCKS(P) SEND(P) RECEIVE(P)
#define VARIED_OUTPUT(P) SEND(P) RECEIVE_V(P)
#define VARIED_BLOCKS(P) SEND_V(P) RECEIVE_V(P)

/* X(its name in C, in lower case, in capitals, its operation, its parameters) */
#define COLLECTIVES(X)                                                                          \
    X(Allreduce, allreduce, ALLREDUCE, COLL_OP_ALLREDUCE, EQUAL_SUMS)                           \
    X(Reduce, reduce, REDUCE, COLL_OP_REDUCE, ROOTED_SUMS)                                      \
    X(Reduce_scatter, reduce_scatter, REDUCE_SCATTER, COLL_OP_REDUCE_SCATTER, VARIED_SUMS)      \
    X(Reduce_scatter_block, reduce_scatter_block, REDUCE_SCATTER_BLOCK, COLL_OP_REDUCE_SCATTER, \
      EQUAL_SUMS)                                                                               \
    X(Scan, scan, SCAN, COLL_OP_SCAN, EQUAL_SUMS)                                               \
    X(Exscan, exscan, EXSCAN, COLL_OP_EXSCAN, EQUAL_SUMS)                                       \
    X(Bcast, bcast, BCAST, COLL_OP_BCAST, ONE_BUFFER)                                           \
    X(Alltoall, alltoall, ALLTOALL, COLL_OP_ALLTOALL, EQUAL_BLOCKS)                             \
    X(Alltoallv, alltoallv, ALLTOALLV, COLL_OP_ALLTOALLV, VARIED_BLOCKS)                        \
    X(Allgather, allgather, ALLGATHER, COLL_OP_ALLGATHER, EQUAL_BLOCKS)                         \
    X(Allgatherv, allgatherv, ALLGATHERV, COLL_OP_ALLGATHER, VARIED_OUTPUT)

/* The rest are X(the three names, its number of arguments in C). MPICH's mpi_f08 reaches no C
 * wrapper of the first few. */
#define UNBUFFERED_FUNCTIONS(X)                                \
    X(Barrier, barrier, BARRIER, 1)                            \
    X(Comm_free, comm_free, COMM_FREE, 1)                      \
    X(Comm_disconnect, comm_disconnect, COMM_DISCONNECT, 1)    \
    IF_SESSIONS(X(Session_init, session_init, SESSION_INIT, 3) \
                    X(Session_finalize, session_finalize, SESSION_FINALIZE, 1))

#define OTHER_FUNCTIONS(X)                                         \
    X(Alloc_mem, alloc_mem, ALLOC_MEM, 3)                          \
    X(Free_mem, free_mem, FREE_MEM, 1)                             \
    IF_OPEN_MPI(X(Comm_idup, comm_idup, COMM_IDUP, 3) IF_SESSIONS( \
        X(Comm_idup_with_info, comm_idup_with_info, COMM_IDUP_WITH_INFO, 4)))

/* What `use mpi` calls for a TYPE(C_PTR). */
#define FORTRAN_ONLY_FUNCTIONS(X) X(Alloc_mem, alloc_mem_cptr, ALLOC_MEM_CPTR, 3)

/* The build says what the MPI has. */
#if COLL_MPI_HAS_SESSIONS
#define IF_SESSIONS(...) __VA_ARGS__
#else
#define IF_SESSIONS(...)
#endif

#if COLL_MPI_IS_OPEN_MPI
#define IF_OPEN_MPI(...) __VA_ARGS__
#else
#define IF_OPEN_MPI(...)
#endif

#endif
