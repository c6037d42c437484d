"""Checks that each library exports the same API, and nothing that the headers do not declare."""
import pathlib
import re
import subprocess
import sys

COLLECTIVES = {"coll_bcast", "coll_alltoall"}
INTERCEPTED = {"MPI_Bcast", "MPI_Alltoall"}


def declared(headers):
    text = "".join(path.read_text() for path in pathlib.Path(headers).glob("*.h"))
    return set(re.findall(r"^COLL_API[^;(]*\b(coll_\w+)\(", text, re.MULTILINE))


def exported(nm, library):
    table = "--extern-only" if library.endswith(".a") else "--dynamic"
    listing = subprocess.check_output([nm, "--defined-only", table, library], text=True)
    return {fields[2] for fields in map(str.split, listing.splitlines()) if len(fields) == 3}


def faults(library, symbols, required, allowed):
    yield from (f"{library} lacks {name}" for name in sorted(required - symbols))
    yield from (f"{library} exports {name}" for name in sorted(symbols - allowed))


def main(nm, headers, shared, static, interceptor):
    in_shared, in_static, in_interceptor = (exported(nm, f) for f in (shared, static, interceptor))
    wrappers = {name for name in in_interceptor if name.lower().startswith("mpi_")}
    found = [*faults(shared, in_shared, COLLECTIVES, declared(headers)),
             *faults(static, in_static, in_shared, in_shared),
             *faults(interceptor, in_interceptor, in_shared | INTERCEPTED, in_shared | wrappers)]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
