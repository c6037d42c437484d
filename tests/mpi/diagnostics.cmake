coll_mpi_test(wrong_program RANKS 3 WAYS preload
              CASES check timeout-memory timeout-messages spelling)

coll_mpi_test(slices RANKS 4 WAYS embedded)
coll_mpi_test(slices RANKS 2 WAYS embedded LAYOUTS separate)
target_link_options(mpi.slices.embedded PRIVATE LINKER:--wrap=malloc)
