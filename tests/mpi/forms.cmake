# Gather, scatter and alltoallw; long calls; and the nonblocking forms under the preload.
coll_mpi_test(gather RANKS 1 2 5)
coll_mpi_test(gather RANKS 7 LAYOUTS ragged round-robin)

coll_mpi_test(any_call RANKS 2 3 9 WAYS preload)
coll_mpi_test(any_call RANKS 3 WAYS preload CASES shm-pipeline shm-single-copy direct knomial)
coll_mpi_test(any_call RANKS 6 WAYS preload LAYOUTS ragged round-robin CASES all node-aware)

set(reuses_freed_memory ASAN_OPTIONS=quarantine_size_mb=0)
coll_mpi_test(bounded_memory RANKS 2 WAYS preload LAYOUTS one separate
              ENVIRONMENT ${reuses_freed_memory})
coll_mpi_test(bounded_memory RANKS 4 WAYS preload LAYOUTS one ragged CASES 64MiB SLOW)
coll_mpi_test(bounded_memory RANKS 2 WAYS preload LAYOUTS separate CASES 640MiB SLOW)

coll_mpi_test(mpi_requests RANKS 2 4 WAYS preload)
coll_mpi_test(mpi_requests RANKS 2 WAYS linked CASES threaded)
coll_mpi_test(foreign_wait RANKS 2 WAYS preload)
coll_mpi_test(progress RANKS 2 WAYS linked CASES all threaded)
coll_mpi_test(progress RANKS 4 WAYS linked LAYOUTS one ragged)
