# The program uses the library's internals, so it is built from the layers themselves.
add_library(coll_sweep OBJECT sweep/case.c sweep/routers.c sweep/script.c sweep/sweep.c)
target_include_directories(coll_sweep PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(coll_sweep PUBLIC coll_portable)

file(GLOB sources CONFIGURE_DEPENDS coll/*.c draw/*.c tune/*.c)
if(COLL_SIMULATED)
  list(FILTER sources EXCLUDE REGEX "/coll/(info|preload|run)\\.c$")
endif()
add_executable(coll_cli ${sources})
target_compile_definitions(coll_cli PRIVATE COLL_MPI_SONAME="${COLL_MPI_SONAME}"
  COLL_MPICC="${MPI_C_COMPILER}" COLL_MPIEXEC="${MPIEXEC_EXECUTABLE}")
set_target_properties(coll_cli PROPERTIES OUTPUT_NAME coll)
target_link_libraries(coll_cli PRIVATE coll_portable coll_checker coll_runtime coll_sweep)
