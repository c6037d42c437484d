"""coll-bench -d cuda, on the test doubles of CUDA and NCCL or on a real GPU."""

import os
import unittest

from runs import OPERATIONS, BenchTest, Run

SETTINGS = dict(x.split("=", 1) for x in os.environ["RANK_ENVIRONMENT"].split("|"))
SIZES = "-m 0:300k --factor 500 -i 3 -x 0"  # 0, 1, 500 and 250000 bytes
doubles_only = unittest.skipIf("TEST_ONE_GPU" in SETTINGS, "needs the test doubles")


def on_gpu(arguments, ranks=2, **variables):
    return Run(f"{arguments} -d cuda", ranks=ranks, environment={**SETTINGS, **variables})


class Devices(BenchTest):
    def passes(self, arguments, **settings):
        """Returns the run, in which every side delivered the right bytes."""
        run = on_gpu(f"{arguments} -c {SIZES}", **settings)
        self.assertEqual(run.status, 0, run.errors)
        self.assertEqual(run.column("Validation"), ["Pass"] * 4)
        self.assertEqual({len(row) for row in run.rows}, {len(run.names())})
        return run

    def test_every_operation_runs_beside_the_mpi_and_nccl(self):
        for operation in (*OPERATIONS, "allgather --size-skew 2", "multicast --reuse-group",
                          "alltoallv --density 0.5 --size-skew 2"):
            with self.subTest(operation):
                run = self.passes(f"{operation} --compare", ranks=3)
                self.assertLessEqual({"MPI Latency(us)", "NCCL Latency(us)"}, set(run.names()))

    def test_in_place_and_nonblocking(self):
        for arguments in ("alltoall -l", "allgather -l", "alltoallv -l", "bcast --overlap"):
            with self.subTest(arguments):
                self.passes(arguments)

    def test_the_path_is_the_one_that_was_forced(self):
        for operation, path, gpus in (("alltoall", "staged", "own"), ("multicast", "nccl", "own"),
                                      ("bcast", "ipc", "shared")):
            with self.subTest(path):
                run = self.passes(operation, COLL_GPU=path, TEST_GPUS=gpus)
                self.assertEqual(run.column("GPU path")[-1], path)
        run = on_gpu("bcast", COLL_GPU="nccl", TEST_GPUS="shared")
        self.assert_one_complaint(run, 1, "-d cuda")

    def test_json_has_the_ratio_to_nccl(self):
        document = on_gpu("bcast --compare -z -m 8:8 -i 2 -x 0 --format json").document()
        result, = document["results"]
        self.assertEqual(document["memory"], "cuda")
        ratio = result["nccl_us"] / result["coll_us"]
        self.assertAlmostEqual(result["nccl_speed_up"] / ratio, 1, 4)

    def test_nccl_is_left_out_with_the_reason(self):
        for variables, cause in (({"TEST_GPUS": "shared"}, "share a GPU"),
                                 ({"TEST_HIDE_NCCL": "1"}, "on rank 1, libnccl.so.2 has no")):
            with self.subTest(cause):
                run = self.passes("alltoall --compare", **variables)
                self.assert_one_complaint(run, 0, cause)
                self.assertNotIn("NCCL Latency(us)", run.names())

    @doubles_only
    def test_an_old_nccl_sends_and_receives_instead(self):
        self.assertIn("Over NCCL", self.passes("alltoall --compare", TEST_OLD_NCCL="all").names())

    @doubles_only
    def test_a_failure_on_one_rank_ends_the_run_with_its_cause(self):
        for function, cause in (("cuInit", "-d cuda: on rank 1, cuInit gave"),
                                ("cuMemAlloc", "not enough memory")):
            with self.subTest(function):
                run = on_gpu("bcast -m 8", DOUBLES_FAIL=f"{function}@1#1")
                self.assert_one_complaint(run, 1, cause)


if __name__ == "__main__":
    unittest.main()
