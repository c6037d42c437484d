"""Checks that the libraries export the API that the headers declare, the wrappers, and no more."""
import pathlib
import re
import subprocess
import sys

FOR_PRELOAD = {"coll_pmpi_back_end"}
INTERCEPTED = {"MPI_Bcast", "MPI_Alltoall", "MPI_Alltoallv", "MPI_Allgather", "MPI_Allgatherv",
               "MPI_Allreduce", "MPI_Reduce", "MPI_Reduce_scatter", "MPI_Reduce_scatter_block",
               "MPI_Scan", "MPI_Exscan", "MPI_Gather", "MPI_Gatherv", "MPI_Scatter",
               "MPI_Scatterv", "MPI_Alltoallw", "MPI_Neighbor_allgather",
               "MPI_Neighbor_allgatherv", "MPI_Neighbor_alltoall", "MPI_Neighbor_alltoallv",
               "MPI_Neighbor_alltoallw"}
REQUESTS = {"MPI_Start", "MPI_Startall", "MPI_Request_free", "MPI_Request_get_status",
            *(f"MPI_{verb}{which}" for verb in ("Wait", "Test")
              for which in ("", "all", "any", "some"))}
STATUS_ARRAYS = {f"MPI_Request_get_status_{which}" for which in ("all", "any", "some")}
FREEING = {"MPI_Comm_free", "MPI_Comm_disconnect"}
SESSIONS = {"MPI_Session_init", "MPI_Session_finalize"}


def declared(headers):
    text = "".join(path.read_text() for path in pathlib.Path(headers).glob("*.h"))
    return set(re.findall(r"^COLL_API[^;(]*\b(coll_\w+)\(", text, re.MULTILINE))


def forms(names):
    immediate = {"MPI_I" + name[len("MPI_"):].lower() for name in names}
    return names | immediate | {name + "_init" for name in names}


def wrappers():
    names = forms(INTERCEPTED | {"MPI_Barrier"}) | FREEING | REQUESTS | SESSIONS | STATUS_ARRAYS
    names |= {"MPI_Alloc_mem", "MPI_Free_mem", "MPI_Comm_idup", "MPI_Comm_idup_with_info"}
    endings = ("", "_", "__", "_f08", "_f08_")
    stems = names | {"MPI_Alloc_mem_cptr"}
    names |= {n.upper() for n in stems} | {n.lower() + end for n in stems for end in endings}
    return names | {name + "_c" for name in forms(INTERCEPTED)} | {"__asan_default_options"}


def exported(nm, library):
    table = "--extern-only" if library.endswith(".a") else "--dynamic"
    listing = subprocess.check_output([nm, "--defined-only", table, library], text=True)
    return {fields[2] for fields in map(str.split, listing.splitlines())
            if len(fields) == 3 and not fields[2].startswith("__odr_asan")}


def faults(library, symbols, required, allowed):
    yield from (f"{library} lacks {name}" for name in sorted(required - symbols))
    yield from (f"{library} exports {name}" for name in sorted(symbols - allowed))


def changes(library, symbols, path):
    listed = {line for line in pathlib.Path(path).read_text().splitlines() if line[:1] != "#"}
    for name in sorted(symbols - listed):
        yield f"{name} is new in {library}: if it is to be API for good, add a line to {path}"
    for name in sorted(listed - symbols):
        yield f"{name} is in {path}, but not in {library}: programs that use it would break"


def main(nm, headers, listed, shared, static, preload, back_end):
    in_shared, in_static, in_preload = (exported(nm, f) for f in (shared, static, preload))
    found = [*faults(static, in_static, declared(headers), declared(headers)),
             *faults(shared, in_shared, in_static | FOR_PRELOAD, in_static | FOR_PRELOAD),
             *faults(back_end, exported(nm, back_end), in_shared, in_shared),
             *changes(shared, in_shared, listed),
             *faults(preload, in_preload, wrappers(), wrappers())]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
