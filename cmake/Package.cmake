# `cpack` in the build folder makes a tarball, and a .deb where dpkg's tools are installed.
list(JOIN COLL_ABIS - mpi_name)

set(CPACK_PACKAGE_FILE_NAME coll-${PROJECT_VERSION}-${mpi_name}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "unspecified" CACHE STRING "Who maintains the packages, as NAME <EMAIL>")
set(CPACK_PACKAGE_DESCRIPTION "Collectives and multicast, for unmodified MPI programs and through
a C API. This build is for the ABIs: ${COLL_ABI_NAMES}.")
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_GENERATOR TGZ)
find_program(COLL_SHLIBDEPS dpkg-shlibdeps)
if(COLL_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(NOT COLL_ABI STREQUAL mpiabi)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS lib${COLL_ABI}-dev)
endif()

include(CPack)
