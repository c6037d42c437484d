coll_mpi_test(wrong_program RANKS 3 WAYS preload
              CASES check timeout-memory timeout-messages spelling)
