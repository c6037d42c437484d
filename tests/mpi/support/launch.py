"""Runs a test program, and compares what coll printed with what the program expects (expect.h)."""
import sys

import job


def statements(finished, kind):
    prefix = f"test: {kind} "
    return [line[len(prefix):] for line in finished.stdout.splitlines() if line.startswith(prefix)]


def unfinished_ranks(finished, ranks):
    done = set(map(int, statements(finished, "finished")))
    return [f"rank {rank} did not reach test_end" for rank in range(ranks) if rank not in done]


def wrong_counts(finished):
    reported = job.reported_calls(finished)
    for statement in statements(finished, "calls"):
        rank, operation, algorithm, relation, count = statement.split()
        calls = reported[int(rank), operation, algorithm]
        if calls < int(count) or (calls > int(count) and relation == "=="):
            yield (f"rank {rank} reports {calls} calls of {operation} by {algorithm}, "
                   f"expected {relation} {count}")


def wrong_warnings(finished):
    printed, expected = job.warnings(finished), set(statements(finished, "warning"))
    for text in expected:
        count = sum(text in line for line in printed)
        if count != 1:
            yield f"{count} warnings contain '{text}', expected 1"
    for line in printed:
        if not any(text in line for text in expected):
            yield f"unexpected warning: {line}"


def main():
    options = job.argument_parser(__doc__).parse_args()
    finished = job.run(options)
    for line in finished.stdout.splitlines():
        if not line.startswith("test: "):
            print(line)
    faults = [*unfinished_ranks(finished, options.ranks), *wrong_counts(finished),
              *wrong_warnings(finished)]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
