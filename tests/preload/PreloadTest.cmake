# Lets the folders beside tests/mpi use its launcher.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
get_directory_property(launch_options DIRECTORY ../mpi DEFINITION launch_options)
cmake_path(GET MPI_C_COMPILER PARENT_PATH mpi_programs)

set(with_coll --preload $<TARGET_FILE:coll_pmpi>)
# For programs that are not built to free all their memory.
set(ignore_leaks --set ASAN_OPTIONS=detect_leaks=0)

function(coll_preload_test name script)
  coll_mpi_job(${name} ${script} ${ARGN})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/mpi)
endfunction()

