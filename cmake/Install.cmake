# What `cmake --install` copies. Every path in it is relative, so the tree may be moved.
include(CMakePackageConfigHelpers)

set(templates ${PROJECT_SOURCE_DIR}/packaging)
set(generated ${PROJECT_BINARY_DIR}/packaging)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/coll)
set(pkg_config_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
set(module_folder ${CMAKE_INSTALL_DATADIR}/modulefiles/coll)

# Sets bin, include and lib to the way to each from an installed folder.
function(coll_paths_from folder)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  foreach(name bin include lib)
    string(TOUPPER CMAKE_INSTALL_FULL_${name}DIR variable)
    file(RELATIVE_PATH path ${folder} ${${variable}})
    string(REGEX REPLACE /$ "" path "${path}")
    set(${name} "${path}" PARENT_SCOPE)
  endforeach()
endfunction()

# A project that holds coll's sources links the same names as one that finds it installed.
add_library(coll::coll ALIAS coll)
add_library(coll::pmpi ALIAS coll_pmpi)
add_library(coll::without_mpi ALIAS coll_without_mpi)
list(TRANSFORM COLL_ABIS PREPEND coll- OUTPUT_VARIABLE back_ends)

# The rpath finds an MPI or an hwloc that lies outside the system's folders.
# CMake would pad another one in the build with an empty entry, which means the working folder.
set_target_properties(coll ${back_ends} PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
set_target_properties(coll_without_mpi PROPERTIES EXPORT_NAME without_mpi)
set_target_properties(coll_pmpi PROPERTIES EXPORT_NAME pmpi)
set_target_properties(coll_mpi PROPERTIES EXPORT_NAME mpi)
install(TARGETS coll coll_pmpi coll_mpi coll_without_mpi ${back_ends}
  EXPORT coll INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/coll TYPE INCLUDE)

# Debian installs each MPI under a suffix, as in /usr/bin/mpicc.mpich.
if(MPI_C_COMPILER MATCHES "^(.*)/bin/mpicc(\\.[a-z]+)?$")
  set(mpi_home ${CMAKE_MATCH_1})
  set(mpi_suffix ${CMAKE_MATCH_2})
endif()
configure_file(${templates}/collConfig.cmake.in ${generated}/collConfig.cmake @ONLY)
write_basic_package_version_file(${generated}/collConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT coll NAMESPACE coll:: FILE collTargets.cmake DESTINATION ${config_folder})
install(FILES ${generated}/collConfig.cmake ${generated}/collConfigVersion.cmake
              ${CMAKE_CURRENT_LIST_DIR}/IdentifyMpi.cmake
        DESTINATION ${config_folder})

function(coll_pkg_config name abi)
  set(mpicc ${${abi}_mpicc})
  set(mpiexec ${${abi}_mpiexec})
  list(JOIN ${abi}_compile_flags " " compile_flags)
  list(JOIN ${abi}_link_flags " " link_flags)
  configure_file(${templates}/coll.pc.in ${generated}/${name}.pc @ONLY)
  install(FILES ${generated}/${name}.pc DESTINATION ${pkg_config_folder})
endfunction()

coll_paths_from(${pkg_config_folder})
coll_pkg_config(coll ${COLL_ABI})
foreach(abi ${COLL_ABIS})
  coll_pkg_config(coll-${abi} ${abi})
endforeach()
configure_file(${templates}/coll-without-mpi.pc.in ${generated}/coll-without-mpi.pc @ONLY)
install(FILES ${generated}/coll-without-mpi.pc DESTINATION ${pkg_config_folder})

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

coll_paths_from(${CMAKE_INSTALL_BINDIR})
set_target_properties(coll-bench PROPERTIES INSTALL_RPATH $ORIGIN/${lib})
set_target_properties(coll_cli coll-bench PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS coll_cli coll-bench)
foreach(abi ${COLL_ABIS})
  foreach(program coll_job_${abi} coll-bench-${abi})
    if(TARGET ${program})
      set_target_properties(${program} PROPERTIES
        INSTALL_RPATH $ORIGIN/.. INSTALL_RPATH_USE_LINK_PATH ON)
      install(TARGETS ${program} DESTINATION ${CMAKE_INSTALL_LIBDIR}/coll)
    endif()
  endforeach()
endforeach()

coll_paths_from(${module_folder})
configure_file(${templates}/modulefile.in ${generated}/modulefile @ONLY)
install(FILES ${generated}/modulefile DESTINATION ${module_folder} RENAME ${PROJECT_VERSION})

install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC OPTIONAL)
include(${CMAKE_CURRENT_LIST_DIR}/Package.cmake)
