# `cpack` in the build folder makes a tarball, and a .deb where dpkg's tools are installed.
string(REGEX REPLACE "^lib|\\.so.*" "" mpi_name ${COLL_MPI_SONAME})
if(COLL_MPI_IS_OPEN_MPI)
  set(mpi_name openmpi)
endif()

set(CPACK_PACKAGE_FILE_NAME coll-${PROJECT_VERSION}-${mpi_name}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "unspecified" CACHE STRING "Who maintains the packages, as NAME <EMAIL>")
set(CPACK_PACKAGE_DESCRIPTION "Broadcast, all-to-all, allgather and multicast, for unmodified MPI
programs and through a C API. This build is for ${COLL_MPI_SONAME}.")
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_GENERATOR TGZ)
find_program(COLL_SHLIBDEPS dpkg-shlibdeps)
if(COLL_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(mpi_name MATCHES "^(mpich|openmpi)$")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS lib${mpi_name}-dev)
endif()

include(CPack)
