"""The Spack recipe, for Spack 1.0 and later. docs/install.md says how to use it."""
from pathlib import Path

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import depends_on, requires, version


class Coll(CMakePackage):
    """Fast collective communication for MPI: broadcast, all-to-all, allgather and multicast, for
    unmodified programs and through a C API."""

    # The checkout that holds this recipe.
    git = Path(__file__).resolve().parents[5].as_uri()

    version("main", branch="main")

    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("cmake@3.21:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("hwloc@2.1:")
    depends_on("libinih")
    depends_on("mpi@3.1:")

    def cmake_args(self):
        return [self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc)]
