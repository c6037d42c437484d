# The exchange and alltoallv.
target_sources(coll_mpi_support PRIVATE
  support/routed_calls.c ${PROJECT_SOURCE_DIR}/tools/sweep/script.c)
target_include_directories(coll_mpi_support
  PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tools)

coll_mpi_test(routes RANKS 1 2 3 4 5 6 7 8 9 16)
coll_mpi_test(routes RANKS 4 5 6 7 8 9 16 27 LAYOUTS ragged)
coll_mpi_test(routes RANKS 28 LAYOUTS round-robin)
coll_mpi_test(routed_api RANKS 3)
coll_mpi_test(routed_api RANKS 8 LAYOUTS ragged)
coll_mpi_test(routed_memory RANKS 4 LAYOUTS one ragged WAYS embedded)
target_link_options(mpi.routed_memory.embedded PRIVATE LINKER:--wrap=malloc,--wrap=realloc)
coll_mpi_test(deposits RANKS 2 5)
coll_mpi_test(deposits RANKS 6 LAYOUTS ragged)

# Groups, multicasts that only the root knows of, and neighbourhoods.
set(small_arena COLL_SHM_LIMIT=128KiB COLL_SINGLE_COPY=0)
coll_mpi_test(groups RANKS 2 5)
coll_mpi_test(groups RANKS 3 ENVIRONMENT ${small_arena})
coll_mpi_test(groups RANKS 7 LAYOUTS ragged round-robin)
coll_mpi_test(groups RANKS 5 LAYOUTS one ragged CASES long SLOW)
coll_mpi_test(send RANKS 2 5)
coll_mpi_test(send RANKS 10 LAYOUTS ragged)
coll_mpi_test(send RANKS 4 LAYOUTS round-robin)
coll_mpi_test(neighbors RANKS 2 3 6 WAYS preload)
coll_mpi_test(neighbors RANKS 4 WAYS preload LAYOUTS ragged)
