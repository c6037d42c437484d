# shellcheck shell=bash
# Sourced by the other scripts. Enters the top of the source tree, and defines how to install
# packages and how to build.

set -euo pipefail
program=${0##*/}
CDPATH='' cd -- "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/.."

# Packages go by their names in Debian and Ubuntu.
# shellcheck disable=SC2034
{
    build_packages=(gcc make cmake pkg-config mpich libmpich-dev libhwloc-dev libinih-dev libpmix-dev)
    test_packages=(ccache valgrind libcriterion-dev python3 gfortran scalapack-mpi-test spin graphviz python3-matplotlib)
    open_mpi_packages=(libopenmpi-dev openmpi-bin)
    open_mpi_clients=(hpcc libfftw3-dev libfftw3-mpi-dev python3-mpi4py)
}

say() {
    printf '%s: %s\n' "$program" "$*" >&2
}

die() {
    say "$@"
    exit 1
}

on_path() {
    command -v "$1" >/dev/null
}

uses_apt() {
    on_path apt-get && on_path dpkg-query
}

# Unlike plain nproc, this ignores the OMP_NUM_THREADS=1 that MPI users often export.
core_count() {
    env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc
}

# Whether a system without dpkg has what the package provides.
has_equivalent() {
    case $1 in
    mpich | libmpich-dev | openmpi-bin | libopenmpi-dev) on_path mpicc && on_path mpiexec ;;
    libsimgrid-dev) on_path smpicc ;;
    graphviz) on_path dot ;;
    # The tests that need these say so.
    scalapack-mpi-test | hpcc | libfftw3-* | python3-mpi4py | python3-matplotlib) true ;;
    lib*-dev)
        local module=${1#lib}
        on_path pkg-config && pkg-config --exists "${module%-dev}"
        ;;
    *) false ;;
    esac
}

dpkg_has() {
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

# A package that is just a program of the same name may come from anywhere on the PATH.
is_installed() {
    case $1 in
    mpich | hpcc | *-dev | *-bin | *-test | python3-* | quantum-espresso* | environment-modules | graphviz)
        if uses_apt; then dpkg_has "$1"; else has_equivalent "$1"; fi
        ;;
    *) on_path "$1" ;;
    esac
}

# usage: install_missing PACKAGE...
install_missing() {
    local package missing=() as_root=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    uses_apt || die "install this system's equivalents of these Debian packages," \
        "then run this again: ${missing[*]}"
    local by_hand="run this as root, then try again: apt-get install ${missing[*]}"
    if ((EUID != 0)); then
        on_path sudo || die "packages are missing and there is no sudo; $by_hand"
        as_root=(sudo)
    fi
    say "installing ${missing[*]}${as_root[*]:+ (with sudo)}"
    local apt_get=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
        apt-get -qq -o DPkg::Lock::Timeout=120)
    # One unreachable source fails the update, though the others may have all that is needed.
    "${apt_get[@]}" update || say "could not update the package lists"
    "${apt_get[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null ||
        die "the installation failed; $by_hand"
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        say "failed: $*"
        return 1
    }
}

build_jobs() {
    echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$(core_count)}"
}

# For scripts that build the same sources in several folders.
use_ccache() {
    export CMAKE_C_COMPILER_LAUNCHER=ccache CCACHE_NOHASHDIR=1
}

# usage: build PRESET [CMAKE_ARGUMENT...]
build() {
    say "building in $PWD/build/$1"
    quietly cmake --preset "$@"
    quietly cmake --build --preset "$1" --parallel "$(build_jobs)"
}

# usage: run_tests BUILD_FOLDER [--slow] [CTEST_ARGUMENT...]
run_tests() {
    local folder=$1 selection=--label-exclude
    shift
    if [[ ${1-} == --slow ]]; then
        selection=--label-regex
        shift
    fi
    relax_open_mpi
    # Open MPI otherwise spins on fixed cores, and searches for networks at every start.
    export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1
    export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
    # Twice the cores, since an MPI job sleeps through much of its start.
    ctest --test-dir "$folder" --output-on-failure --no-tests=error "$selection" '^slow$' \
        --parallel $((2 * $(core_count))) "$@"
}

# The mpiexec of the MPI that a preset was built with. The one on the PATH may be another MPI's.
mpiexec_of() {
    sed -n 's/^MPIEXEC_EXECUTABLE:[A-Z]*=//p' "build/$1/CMakeCache.txt"
}

# Without these, Open MPI refuses to run as root, or more ranks than cores.
relax_open_mpi() {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
}
