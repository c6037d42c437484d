include(support/MpiTest.cmake)

coll_mpi_test(algorithms RANKS 1 2 3 4 5 6 7 8 9 16)
coll_mpi_test(algorithms RANKS 4 5 6 7 8 9 16 LAYOUTS ragged round-robin)
coll_mpi_test(algorithms RANKS 2 3 6 LAYOUTS separate)
coll_mpi_test(arguments RANKS 3)
