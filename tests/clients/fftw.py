"""Runs fftw_transform.c under the preload: it finds no error, and coll does its transposes."""
import participation
from support import job


def main():
    options = job.argument_parser(__doc__).parse_args()
    finished = job.run(options)
    print(finished.stdout, end="")
    participation.require(finished, options.ranks, "alltoallv")


if __name__ == "__main__":
    main()
