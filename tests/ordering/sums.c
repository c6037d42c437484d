/* A reduction's trial. Its operation is neither commutative nor associative, so a right result
 * shows the order and the brackets. */
#include "trial.h"

#include "shm/small.h"

#include <inttypes.h>

enum { BLANK = 0xa5, MARGIN = 8 };

static unsigned char join(unsigned left, unsigned right)
{
    return (unsigned char)(((left * 259 + right) * 0x9e3779b1U >> 17) + left + 2 * right);
}

static void combine(void *out, const void *left, const void *right, size_t bytes, void *context)
{
    REQUIRE(bytes % ((const coll_reducer *)context)->size == 0, "an element was divided");
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)out)[i] =
            join(((const unsigned char *)left)[i], ((const unsigned char *)right)[i]);
}

static unsigned char input_of(const struct trial *trial, int rank, int64_t index)
{
    return (unsigned char)((uint32_t)(trial->seed * 31 + (uint64_t)rank * 7919 + index) *
                               0x9e3779b1U >>
                           20);
}

static unsigned char sum_of(const struct trial *trial, int first, int count, int64_t index)
{
    int half = 1;
    while (2 * half < count)
        half *= 2;
    return count == 1 ? input_of(trial, first, index)
                      : join(sum_of(trial, first, half, index),
                             sum_of(trial, first + half, count - half, index));
}

void sums_start(struct trial *trial, struct shm_group *group)
{
    static const coll_op ops[] = {COLL_OP_ALLREDUCE,      COLL_OP_REDUCE, COLL_OP_REDUCE_SCATTER,
                                  COLL_OP_REDUCE_SCATTER, COLL_OP_SCAN,   COLL_OP_EXSCAN};
    static const int64_t sizes[] = {1, 8, 12, 64};
    const unsigned which = trial->kind - ALLREDUCE;
    const int64_t size = sizes[mix(trial->seed, 7) % COUNT_OF(sizes)];
    const int64_t bytes =
        round_up(trial->bytes + (group->rank ? trial->other_surplus : trial->first_surplus), size);
    struct call *call = &trial->call;
    *call = plain_call(ops[which], group->rank, group->size, has_root(ops[which]) ? trial->root : 0,
                       NULL, NULL, bytes);
    trial->reducer = reducer_of_user(combine, &trial->reducer, size, false);
    call->reducer = &trial->reducer;
    if (trial->kind == VARIED_REDUCE_SCATTER) {
        int64_t *starts = trial->starts;
        starts[0] = 0;
        for (int i = 0; i < group->size; i++)
            starts[i + 1] =
                starts[i] + (mix(trial->seed, i) % 4
                                 ? (int64_t)(mix(trial->seed, ~i) % (bytes / size + 1)) * size
                                 : 0);
        call->input.starts = starts;
        call->output.each = block_bytes(&call->input, group->rank);
    }
    const int64_t total = blocks_bytes(&call->input, INT64_MAX);
    for (int side = 0; side < 2; side++) {
        REQUIRE((trial->memory[side] = malloc(total + MARGIN)), "out of memory");
        memset(trial->memory[side], BLANK, trial->spans[side] = total + MARGIN);
    }
    call->input.base = trial->memory[0];
    call->output.base = trial->memory[!trial->in_place || call->input.starts];
    for (int64_t i = 0; i < total; i++)
        call->input.base[i] = input_of(trial, group->rank, i);
}

void sums_check(const struct trial *trial)
{
    const struct call *call = &trial->call;
    const int operands = operands_of_rank(call->op, call->rank, call->ranks, call->root);
    const int64_t bytes = operands ? call->output.each : 0;
    const int64_t first = block_of_rank(&call->input, call->rank).data - call->input.base;
    const int64_t stride = 1 + call->ranks / 8 * 2;
    int64_t wrong = 0;
    for (int64_t i = 0; trial->first_surplus == trial->other_surplus && i < bytes;
         i += i < 64 ? 1 : stride)
        wrong += call->output.base[i] != sum_of(trial, 0, operands, first + i);
    const int64_t written = call->output.base == trial->memory[1] ? bytes : 0;
    for (int64_t i = written; i < blocks_bytes(&call->input, INT64_MAX) + MARGIN; i++)
        wrong += trial->memory[1][i] != BLANK;
    REQUIRE(!wrong,
            "rank %d of %d, kind %d, path %d, %" PRId64 " bytes, seed %" PRIu64 ": %" PRId64
            " bytes are wrong",
            call->rank, call->ranks, trial->kind, trial->path, trial->bytes, trial->seed, wrong);
}
