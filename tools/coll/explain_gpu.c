#include "coll/explain_gpu.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <stdio.h>

bool read_gpu_use(const char *text, enum gpu_use *use)
{
    *use = same_name(text, "own") ? GPUS_OWN : same_name(text, "shared") ? GPUS_SHARED : GPUS_NONE;
    error_describe("--gpus: '%s' is not own or shared", text);
    return *use != GPUS_NONE;
}

void print_gpu_paths(enum gpu_use use, coll_op op, const struct cost_input *call)
{
    if (!has_buffers(op) || !operations[op].on_gpus) {
        printf("\non device memory: %s\n",
               op == COLL_OP_BARRIER ? "there is no buffer" : "it is copied to the host");
        return;
    }
    const bool is_shared = use == GPUS_SHARED && call->shape.per_node > 1;
    const int64_t least = gpu_least_voted(op);
    const bool is_small =
        saturating_product(call->bytes, blocks_in_call(op, call->shape.ranks)) < least;
    const enum gpu_path chosen =
        is_small ? GPU_STAGED : gpu_path_choose(op, call, GPU_AUTO, is_shared ? 1U << GPU_NCCL : 0);
    printf("\non device memory: %s\n", gpu_path_name(chosen));
    if (is_small)
        printf("because ranks do not vote on a path for less than %s in all\n",
               format_quantity(least, QUANTITY_BYTES).text);
    else
        printf("because the model predicts it to be the fastest\n");
    printf("\n%-18s %12s\n", "path", "total (us)");
    for (enum gpu_path path = GPU_STAGED; path < GPU_PATHS; path++) {
        const char *refusal = path == GPU_NCCL && is_shared
                                  ? "ranks share a GPU"
                                  : gpu_path_refusal(path, op, &call->shape);
        if (refusal)
            printf("%-18s does not apply: %s\n", gpu_path_name(path), refusal);
        else
            printf("%-18s %12.2f\n", gpu_path_name(path),
                   (double)gpu_path_time(path, op, call) / 1e6);
    }
    if (chosen == GPU_NCCL)
        printf("NCCL is set up once calls have lost %s for want of it.\n",
               format_quantity(call->machine->gpu.nccl_set_up, QUANTITY_TIME).text);
    if (reduces(op))
        printf("Floating-point elements take NCCL from %s on, and never below.\n",
               format_quantity(ALWAYS_VOTED, QUANTITY_BYTES).text);
    printf("These follow from the profile's [gpu] section, whose built-in values are assumed.\n");
}
