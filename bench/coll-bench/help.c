#include "help.h"

#include "operations.h"

#include <stdio.h>

static const char help_on_options[] =
    "\n"
    "Options of the OSU benchmarks:\n"
    "  -m, --message-size [MIN:]MAX  sizes in bytes, or with k, M or G (default 1:1M)\n"
    "  -i, --iterations N            timed calls per size (default 1000, or 100 above\n"
    "                                8 KiB; fewer if they would take over 0.2 s)\n"
    "  -x, --warmup N                untimed calls before those (default: a tenth)\n"
    "  -f, --full                    add the minimum, the maximum and the iterations\n"
    "  -c, --validation              check every byte of as many more calls, untimed\n"
    "  -z, --tail-lat                add the 50th, 90th and 99th percentile of the\n"
    "                                calls' times, each that of its slowest rank\n"
    "  -l, --in-place                alltoall, alltoallv, allgather: use one buffer\n"
    "  -M, --mem-limit SIZE          leave out the sizes at which a rank's buffers would\n"
    "                                exceed SIZE (default: no limit)\n"
    "  -d, --accelerator cuda        put the buffers on a GPU; see below\n"
    "  -h, --help                    print this text\n"
    "  -v, --version                 print the version\n"
    "\n"
    "Other options:\n"
    "  --compare                     time the MPI too; add its latency, the speed-up\n"
    "                                and the algorithm that coll chose\n"
    "  --algorithm NAME              force an algorithm; `coll list` names them\n"
    "  --algorithm all               at each size, time the model's choice and then\n"
    "                                each algorithm that applies. Where one cannot take\n"
    "                                a size, the Algorithm column says what ran instead\n"
    "  --alloc                       take coll's buffers from coll_alloc; the MPI's\n"
    "                                side keeps ordinary memory\n"
    "  --factor N                    make each size N times the last (default 2)\n"
    "  --[no-]rewrite                write the send buffer anew before each call\n"
    "  --[no-]rotate-root            move the root to the next rank after each call\n"
    "The last two are on under --compare: unchanged buffers stay in the readers'\n"
    "caches, which flatters shared memory.\n";

static const char help_on_programs[] =
    "\n"
    "As in real programs:\n"
    "  --touch                       write the data right before each call and read the\n"
    "                                result right after it, both on the clock\n"
    "  --arrival-skew TIME           before each call, keep each rank busy for a random\n"
    "                                time up to TIME, such as 20us. The delays follow\n"
    "                                --seed and are the same for coll and the MPI. Under\n"
    "                                --compare and -z, a call then lasts from the last\n"
    "                                rank's arrival until the last rank leaves\n";

static const char help_on_output[] =
    "\n"
    "Output:\n"
    "  --format table|csv|json       default: table. scripts/plot draws the other two\n"
    "  --[no-]progress               show the current step on standard error (default:\n"
    "                                if that is a terminal and the results go elsewhere)\n"
    "JSON has the conditions of the run and a list `results`; CSV has both on each line.\n"
    "Names that end in _us are microseconds; speed_up is mpi_us / coll_us. Later\n"
    "versions may add fields, and raise format_version if one goes or changes meaning.\n";

static const char help_on_traffic[] =
    "\n"
    "Traffic:\n"
    "  --group-size N                multicast: the members, the root among them\n"
    "                                (default: half of the ranks, but at least 2)\n"
    "  --reuse-group                 multicast: keep one group, and one communicator\n"
    "                                for the MPI, instead of a new draw for each call\n"
    "  --density D                   alltoallv, exchange: the share of the others\n"
    "                                that a rank sends to, 0 to 1 (default 1)\n"
    "  --size-skew S                 alltoallv, allgather, gatherv, scatterv, exchange:\n"
    "                                a block has (1 + S) * u^S times the size, for a\n"
    "                                random u in 0..1. So 0 (the default) makes all\n"
    "                                equal, 1 spreads them evenly up to twice the size,\n"
    "                                and more gives many small blocks and a few large.\n"
    "                                At most 100\n"
    "  --seed N                      of the groups, addressees and sizes (default 1)\n"
    "  --call NAME                   multicast: blocking (the default), nonblocking,\n"
    "                                persistent (with --reuse-group), or send, which only\n"
    "                                the root knows of. exchange: deposit or lend\n"
    "  --rival NAME                  what --compare times beside coll. multicast: bcast\n"
    "                                (the default), isend, or coll-bcast, which is coll's\n"
    "                                broadcast in the same form. exchange, migration:\n"
    "                                alltoall (the default), or nbx: Issend and Ibarrier\n"
    "\n"
    "Overlap:\n"
    "  --overlap                     bcast: time the nonblocking form, and the share\n"
    "                                of it that is hidden while the callers sleep\n"
    "  --proxy                       with --overlap: turn on coll's proxy thread\n"
    "As in OSU's benchmarks, Pure Comm. is a start and a wait. Overall has a sleep of\n"
    "that length between them, which really takes Compute. Overlap is then\n"
    "1 - (Overall - Compute) / Pure Comm. All are averages over ranks and calls.\n"
    "\n"
    "The MPI's side of --compare is what a program would call without coll:\n"
    "  multicast  MPI_Comm_create_group + MPI_Bcast + MPI_Comm_free, or with\n"
    "             --reuse-group, MPI_Bcast alone\n"
    "  exchange   MPI_Alltoall of the counts + MPI_Alltoallv\n"
    "  migration  the same, after a counting sort by owner\n"
    "  allgather  MPI_Allgather, or with --size-skew, allgatherv on both sides\n"
    "  otherwise  MPI's function of the same name, or with --overlap, MPI_Ibcast\n";

static const char help_on_gpus[] =
    "\n"
    "GPUs:\n"
    "  Under -d cuda the ranks of a node take its GPUs in turn, and a call lasts until\n"
    "  its result is on the GPU. The setting COLL_GPU forces a path. --compare has two\n"
    "  other sides, which -c checks too:\n"
    "  MPI   a copy to pinned host memory, the MPI's call, and a copy back\n"
    "  NCCL  its own collective where it has one, otherwise one group of sends and\n"
    "        receives (after MPI_Alltoall of the counts, for the exchange). Over NCCL is\n"
    "        its time divided by coll's. It is left out, with the reason on standard\n"
    "        error, if NCCL is missing or ranks share a GPU\n";

static const char help_on_floor[] =
    "\n"
    "The floor:\n"
    "  `floor` runs on two ranks of one node; bind each to a core. For bcast, alltoall\n"
    "  and allreduce it times coll beside bare code that does only what the hardware must:\n"
    "  Line    one cache line goes from the root, which holds it beforehand, to the\n"
    "          other rank; for the other two, one goes each way at once\n"
    "  Memcpy  memcpy between buffers that both ranks map, with no synchronisation. For\n"
    "          bcast it is the better of the receiver copying all and each rank half;\n"
    "          for alltoall each rank copies its own block and the other's; for\n"
    "          allreduce each adds the other's to its own. Its GB/s are the size over\n"
    "          this time\n"
    "  Kernel  the same between ordinary buffers, by process_vm_readv and _writev\n"
    "  Floor   the larger of Line and Memcpy\n"
    "  Rows marked one-by-one are timed as under --compare, on data just written, less\n"
    "  the time of an empty call. Rows marked back-to-back time an unbroken run of\n"
    "  8-byte calls in which the root alternates, so that each call pays a crossing.\n"
    "  There Line is, for bcast, the usual core-to-core time: half of a ping-pong.\n"
    "  A round gives each method a turn: the mean of the middle half of 16 calls, or a\n"
    "  run of 256. Every figure, ratios too, is formed within a round, and the median\n"
    "  over the rounds is printed. -i and -x ask for one round for every 16 calls.\n"
    "  Of the other options, floor takes -m, -M, --factor, --alloc and those of output.\n";

static const char help_on_method[] =
    "\n"
    "Method:\n"
    "  Each call is timed alone. The ranks meet before and after it, so none runs\n"
    "  ahead, and buffers are rewritten while no clock runs. Ranks that are all on one\n"
    "  node start at an agreed instant. A time includes one reading of the clock.\n"
    "  Without --compare the figures are OSU's: each rank's mean time in a call, and\n"
    "  the average, minimum and maximum of that over the ranks that took part.\n"
    "  With --compare a call takes as long as its slowest rank. coll and the MPI take\n"
    "  turns over 10 batches each, with the same buffers and roots. The figures are\n"
    "  the median, minimum and maximum of the batches' means.\n"
    "\n"
    "Exit status: 0, or 1 after a failure or a wrong result, or 2 for bad usage.\n"
    "\n"
    "Example:\n"
    "  mpiexec -n 2 coll-bench bcast --compare -m 8:4M\n"
    "  mpiexec -n 16 coll-bench exchange --compare -c --density 0.25 --size-skew 1\n"
    "  mpiexec -n 8 coll-bench alltoall --algorithm all --format json >alltoall.json\n"
    "  mpiexec -n 2 coll-bench bcast --overlap --proxy -m 1M:16M\n"
    "  mpiexec -n 2 -bind-to core coll-bench floor -m 8:2M --factor 8\n";

void print_help(void)
{
    puts("Usage: mpiexec -n RANKS coll-bench OPERATION [OPTION]...\n"
         "Times one of coll's collectives over a range of message sizes.\n"
         "\n"
         "Operations:");
    for (int i = 0; operation_at(i); i++)
        printf("  %-20s a size is that of %s\n", operation_at(i)->name,
               operation_at(i)->size_meaning);
    puts("  floor                bcast, alltoall and allreduce, against the hardware's limits");
    fputs(help_on_options, stdout);
    fputs(help_on_programs, stdout);
    fputs(help_on_output, stdout);
    fputs(help_on_traffic, stdout);
    fputs(help_on_gpus, stdout);
    fputs(help_on_floor, stdout);
    fputs(help_on_method, stdout);
}
