/* The MPI's own alltoallv. The MPIs all send each block straight to its owner, so it is costed as
 * `direct`, and loses the tie. */
#include "algos/table.h"

static struct estimate estimate(const struct situation *call, const struct knobs *knobs)
{
    (void)knobs;
    const struct knobs usual = {.value = {[KNOB_WINDOW] = link_of(call)->window}};
    return alltoallv_direct.estimate(call, &usual);
}

const struct algorithm alltoallv_native = {
    .name = "native",
    .summary = "the MPI library's own collective",
    .estimate = estimate,
};
