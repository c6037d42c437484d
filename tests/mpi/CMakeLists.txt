include(support/MpiTest.cmake)

coll_mpi_test(algorithms RANKS 1 2 3 4 5 6 7 8 9 16)
coll_mpi_test(algorithms RANKS 4 5 6 7 8 9 16 LAYOUTS ragged round-robin)
coll_mpi_test(algorithms RANKS 2 3 6 LAYOUTS separate)
coll_mpi_test(streams RANKS 2 5)
coll_mpi_test(streams RANKS 7 LAYOUTS ragged)
coll_mpi_test(streams RANKS 10 CASES relays)
coll_mpi_test(arguments RANKS 3)
include(routes.cmake)
include(reductions.cmake)
include(forms.cmake)
coll_mpi_test(allgather RANKS 1 2 5 8)
coll_mpi_test(allgather RANKS 4 9 LAYOUTS ragged)
coll_mpi_test(allgather RANKS 6 LAYOUTS round-robin)
coll_mpi_test(multicast RANKS 1 5)
coll_mpi_test(multicast RANKS 7 LAYOUTS ragged round-robin)
coll_mpi_test(multicast RANKS 4 LAYOUTS separate)
coll_mpi_test(requests RANKS 1 2 4)
coll_mpi_test(requests RANKS 6 LAYOUTS ragged)
coll_mpi_test(requests RANKS 4 LAYOUTS one ragged CASES threaded)
coll_mpi_test(proxy RANKS 2)
coll_mpi_test(proxy RANKS 4 LAYOUTS ragged)
coll_mpi_test(backlog RANKS 3 WAYS linked)
coll_mpi_test(backlog RANKS 4 WAYS linked LAYOUTS ragged)
coll_mpi_test(backlog RANKS 2 WAYS linked LAYOUTS one separate CASES million SLOW)
# A communicator whose call never ends cannot be freed.
# Open MPI's own cross-process copy overruns a receive buffer that is too short.
coll_mpi_test(mismatch RANKS 3 ENVIRONMENT ASAN_OPTIONS=detect_leaks=0
              OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_smsc=^cma)
coll_mpi_test(mismatch RANKS 4 LAYOUTS ragged ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)

coll_mpi_test(datatypes RANKS 3 WAYS preload linked)
coll_mpi_test(datatypes RANKS 5 WAYS preload LAYOUTS ragged)
coll_mpi_test(intercepted RANKS 2 5 WAYS preload)
coll_mpi_test(intercepted RANKS 6 WAYS preload LAYOUTS ragged)
coll_mpi_test(intercepted RANKS 6 WAYS linked LAYOUTS one ragged CASES forced)
coll_mpi_test(intercepted RANKS 32 WAYS preload SLOW)
coll_mpi_test(random_types RANKS 3 WAYS preload)
coll_mpi_test(random_types RANKS 4 WAYS preload LAYOUTS ragged)
coll_mpi_test(thresholds RANKS 3 WAYS linked)
coll_mpi_test(thresholds RANKS 4 WAYS linked LAYOUTS ragged)
coll_mpi_test(huge RANKS 2 WAYS preload)
coll_mpi_test(huge RANKS 2 WAYS preload LAYOUTS one separate CASES blocks SLOW)
coll_mpi_test(errors RANKS 2 WAYS preload linked)
coll_mpi_test(communicators RANKS 3 WAYS preload CASES deferred forced inter reused freed finalize)
coll_mpi_test(communicators RANKS 2 WAYS preload CASES cycles)
coll_mpi_test(communicators RANKS 2 WAYS preload CASES many)
coll_mpi_test(settings RANKS 3 WAYS preload
              CASES valid unknown inapplicable broken-profile differing)
coll_mpi_test(invisibility RANKS 2 WAYS preload linked)
coll_mpi_test(invisibility RANKS 5 WAYS preload LAYOUTS one ragged)
coll_mpi_test(threads RANKS 2 WAYS preload)
if(COLL_MPI_HAS_SESSIONS)
  coll_mpi_test(sessions RANKS 3 WAYS preload)
endif()

coll_mpi_test(legal_programs RANKS 4 WAYS preload LAYOUTS one ragged CASES idup small-stack)
coll_mpi_test(legal_programs RANKS 2 WAYS preload CASES idup-messages pending-send)
if(COLL_MPI_IS_OPEN_MPI)
  # Two jobs can only talk over TCP. Debian's MPICH cannot spawn.
  coll_mpi_test(legal_programs RANKS 1 WAYS preload CASES spawn)
  set_property(TEST mpi.legal_programs.spawn.preload.one.1 APPEND PROPERTY ENVIRONMENT
    OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo)
  if(COLL_MPI_HAS_SESSIONS)
    coll_mpi_test(legal_programs RANKS 2 WAYS preload CASES revoked)
    set_property(TEST mpi.legal_programs.revoked.preload.one.2 APPEND PROPERTY ENVIRONMENT
      OMPI_MCA_mpi_ft_enable=true)
  endif()
elseif(MPI_C_VERSION VERSION_GREATER 4.0 AND COLL_MPI_SONAME MATCHES "^libmpi(ch)?\\.")
  coll_mpi_test(legal_programs RANKS 2 WAYS preload CASES threadcomm)
endif()
coll_mpi_test(wrong_lengths RANKS 3 WAYS preload)
coll_mpi_test(wrong_lengths RANKS 5 WAYS preload LAYOUTS ragged)
coll_mpi_test(many_objects RANKS 2)
coll_mpi_test(set_up RANKS 4 WAYS embedded LAYOUTS one ragged)
target_link_options(mpi.set_up.embedded PRIVATE
  LINKER:--wrap=PMPI_Allgather,--wrap=PMPI_Allreduce,--wrap=PMPI_Bcast,--wrap=PMPI_Comm_split)

coll_mpi_test(soak RANKS 8 WAYS linked LAYOUTS ragged)
coll_mpi_test(soak RANKS 8 WAYS linked LAYOUTS one ragged round-robin CASES full SLOW)

coll_mpi_test(allocations RANKS 3 WAYS embedded LAYOUTS one separate)
coll_mpi_test(allocations RANKS 5 WAYS embedded LAYOUTS ragged)
target_link_options(mpi.allocations.embedded PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc)
coll_mpi_test(waits RANKS 3 WAYS embedded)
coll_mpi_test(waits RANKS 4 WAYS embedded LAYOUTS ragged)
coll_mpi_test(waits RANKS 2 WAYS embedded CASES own-core)
target_link_options(mpi.waits.embedded PRIVATE LINKER:--wrap=sched_yield,--wrap=PMPI_Iprobe)
coll_mpi_test(segments RANKS 3 WAYS embedded CASES no-room own)
coll_mpi_test(segments RANKS 3 WAYS embedded CASES later)
coll_mpi_test(segments RANKS 4 WAYS embedded LAYOUTS one ragged CASES peer)
target_link_options(mpi.segments.embedded PRIVATE LINKER:--wrap=shmget,--wrap=shmat)
coll_mpi_test(fast_path RANKS 3 WAYS embedded)
target_link_options(mpi.fast_path.embedded PRIVATE LINKER:--wrap=intercept_in_full)
coll_mpi_test(alloc RANKS 1)
coll_mpi_test(alloc_mem RANKS 3 WAYS preload CASES on some disabled default)
coll_mpi_test(large_paths RANKS 3 WAYS embedded CASES mapped timed)
coll_mpi_test(large_paths RANKS 3 WAYS embedded CASES no-kernel ENVIRONMENT COLL_SINGLE_COPY=0)
target_link_options(mpi.large_paths.embedded PRIVATE
  LINKER:--wrap=process_vm_readv,--wrap=process_vm_writev,--wrap=ring_writer_copy,--wrap=clock_now)
coll_mpi_test(shared_memory RANKS 2 16)
coll_mpi_test(shared_memory RANKS 3 CASES limit)
# The MPIs must do without the cross-process copy too.
set(no_single_copy UCX_TLS=self,posix,sysv OMPI_MCA_btl_vader_single_copy_mechanism=none
                   OMPI_MCA_smsc=^cma MPIR_CVAR_CH4_CMA_ENABLE=0)
coll_mpi_test(denied_copy RANKS 4 LAYOUTS one ragged CASES read write ENVIRONMENT ${no_single_copy})
coll_mpi_test(denied_copy RANKS 4 CASES read-first write-first ENVIRONMENT ${no_single_copy})

add_test(NAME mpi.exports
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/exports.py ${CMAKE_NM}
          ${PROJECT_SOURCE_DIR}/include/coll ${PROJECT_SOURCE_DIR}/packaging/exported-symbols.txt
          $<TARGET_FILE:coll> $<TARGET_FILE:coll_static> $<TARGET_FILE:coll_pmpi>
          $<TARGET_FILE:coll-${COLL_ABI}>)

coll_mpi_test(yama RANKS 3 WAYS embedded CASES all strict)
target_link_options(mpi.yama.embedded PRIVATE LINKER:--wrap=prctl,--wrap=process_vm_readv)

include(diagnostics.cmake)
